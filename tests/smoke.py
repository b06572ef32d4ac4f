"""Checks an installed wheel, with no package but its own dependencies.

`python tests/smoke.py FOLDER NAME` also saves its models there under a name, and opens those of all other names.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cases import CASES, LABELS, TEXTS, fitted
from numpy._core._multiarray_umath import __cpu_features__ as features
from numpy.testing import assert_allclose

import nbfast
from nbfast import _core

# Letters, marks, emoji and compatibility forms that came with Unicode 15, 15.1, 16 and 17, beside older ones.
WORDS = [
    "\U0001e4d0\U0001e4d1 \U0001fae8 straße",
    "\U0001ccd6\U0001ccd7 \ua7cbx ＳＡＬＥ",
    "\U0002ebf0好 \U00010940a e\u0897",
]
NEW_TEXTS = [f"{WORDS[i % 3]} {TEXTS[i * 7 % 60]}" for i in range(60)]


def check_the_instruction_set():
    """NumPy asks the CPU for itself, so a wheel cannot pass that quietly runs its baseline."""
    has_avx512 = (
        all(features.get(f"AVX512{part}") for part in ("F", "CD", "DQ", "BW", "VL")) and sys.platform != "darwin"
    )
    has_avx2 = features.get("AVX2") and features.get("FMA3")
    expected = "avx512" if has_avx512 else "avx2" if has_avx2 else "neon" if features.get("ASIMD") else "baseline"
    assert nbfast.runtime_info()["isa"] == expected, (nbfast.runtime_info(), expected)


def check_every_estimator():
    """Each instruction set gives the same answers, and opens the files of every format version."""
    kept, first = Path(__file__).parent / "models", {}
    for isa in nbfast.runtime_info()["available_isas"]:
        _core.use_isa(isa)
        for name in CASES:
            model, X = fitted(name)
            assert_allclose(model.predict_proba(X), first.setdefault(name, model.predict_proba(X)), atol=1e-6)
            assert model.predict_one(X[1]) == model.predict(X)[1] == model.explain_many(X)[1].label
        for answers in kept.glob("v*-answers.json"):
            pinned = json.loads(answers.read_text("utf-8"))
            for name in pinned.keys() & CASES.keys() - {"auto"}:  # which is pinned for other rows
                stored = nbfast.load(answers.with_name(answers.name.replace("answers.json", f"{name}.nbfast")))
                assert_allclose(
                    stored.predict_log_proba(CASES[name][1][:6]).ravel(), pinned[name]["log_proba"], atol=1e-9
                )


def check_threads():
    """A batch that is shared among threads gets its rows' answers, and no example is lost among learners."""
    nbfast.set_num_threads(4)
    for name in "gaussian", "text", "mixed-notes":
        model, X = fitted(name)
        batch = X * 1000 if isinstance(X, list) else np.tile(X, (1000, 1))
        assert (model.predict(batch) == np.tile(model.predict(X), 1000)).all()
        rows = list(zip(X, LABELS.tolist(), strict=True)) * 20
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda row, model=model: model.learn_one(*row).predict_one(row[0]), rows))
        assert model.class_count_.sum() == len(X) + len(rows)


def check_files(folder, own_name):
    """Saves a model of each kind, and checks the labels of all that are in the folder. Returns who saved them."""
    cases = CASES | {
        "new-letters": (nbfast.TextNB, NEW_TEXTS),
        "new-letters-counted": (lambda: nbfast.TextNB(model="complement"), NEW_TEXTS),
    }
    (own := folder / own_name).mkdir(exist_ok=True)
    for name, (make, X) in cases.items():
        model = make().fit(X, LABELS)
        model.save(own / f"{name}.nbfast")
        (own / f"{name}.json").write_text(json.dumps(model.predict(X).tolist()))
        for path in folder.glob(f"*/{name}.nbfast"):
            assert nbfast.load(path).predict(X).tolist() == json.loads(path.with_suffix(".json").read_text()), path
    return sorted(path.name for path in folder.iterdir())


def main(folder=None, name="this one"):
    check_the_instruction_set()
    check_every_estimator()
    check_threads()
    with tempfile.TemporaryDirectory() as temporary:
        savers = check_files(Path(folder or temporary), name)
    gil = "" if getattr(sys, "_is_gil_enabled", lambda: True)() else " without the GIL"
    print(f"nbfast {nbfast.__version__} works on Python {sys.version.split()[0]}{gil} with {_core.current_isa()}.")
    print(f"It opens the models of: {', '.join(savers)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
