"""The loops of `AutoNB`'s fit, and of calibration."""
