"""Checks a wheel on each instruction set that the machine has, with no package but its own dependencies."""

import json
import sys
from pathlib import Path

import numpy as np
from cases import VERSION_1_CASES, fitted

import nbfast
from nbfast import _core

kept = Path(__file__).parent / "models"
expected = json.loads((kept / "v1-answers.json").read_text("utf-8"))
first = {}
for isa in nbfast.runtime_info()["available_isas"]:
    _core.use_isa(isa)
    for name in VERSION_1_CASES:
        model, X = fitted(name)
        np.testing.assert_allclose(model.predict_proba(X), first.setdefault(name, model.predict_proba(X)), atol=1e-6)
        assert model.predict_one(X[1]) == model.predict(X)[1]
        stored = nbfast.load(kept / f"v1-{name}.nbfast")
        np.testing.assert_allclose(stored.predict_log_proba(X[:6]).ravel(), expected[name]["log_proba"], atol=1e-9)
print(f"nbfast {nbfast.__version__} works on Python {sys.version.split()[0]}: {nbfast.runtime_info()}")
