"""The choices that a fit makes from its own data: smoothing, calibration, bins and structure."""
