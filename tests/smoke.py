"""Checks a wheel on each instruction set that the machine has, with no package but its own dependencies."""

import json
import sys
from pathlib import Path

import numpy as np
from cases import CASES, fitted

import nbfast
from nbfast import _core

kept = Path(__file__).parent / "models"
expected = json.loads((kept / "v1-expected.json").read_text())
for isa in nbfast.runtime_info()["available_isas"]:
    _core.use_isa(isa)
    for name in CASES:
        model, X = fitted(name)
        for candidate in model, nbfast.load(kept / f"v1-{name}.nbfast"):
            np.testing.assert_allclose(
                candidate.predict_proba(X)[:3], expected[name], atol=1e-3 if candidate is model else 1e-10
            )
            assert candidate.predict_one(X[1]) == candidate.predict(X)[1]
print(f"nbfast {nbfast.__version__} works on Python {sys.version.split()[0]}: {nbfast.runtime_info()}")
