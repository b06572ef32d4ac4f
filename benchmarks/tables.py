"""AutoNB beside MixedNB, logistic regression, LightGBM, lleaves and CatBoost, and the reliability diagram.

python benchmarks/tables.py [--data DATA] [--out FOLDER]
"""

import argparse
import ctypes
import pickle
from pathlib import Path

import lleaves
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from common import adult, best_seconds, duration, machine, made_up_table, markdown, times
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from nbfast import AutoNB, MixedNB


def draw_reliability(models, X, y, title, file):
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    for ax, (name, model) in zip(figure.subplots(1, 2, sharey=True), models.items(), strict=True):
        observed, predicted = calibration_curve(y == model.classes_[1], model.predict_proba(X)[:, 1], n_bins=10)
        ax.plot([0, 1], [0, 1], color="grey", linestyle=":")
        ax.plot(predicted, observed, marker="o", color="#0072B2")
        ax.set(title=f"{name} on {title}", xlabel="predicted probability", aspect=1)
    figure.axes[0].set_ylabel("observed share")
    figure.savefig(file, dpi=110)


def encoded(rows):
    """Return a frame as numbers, with the codes of its categories."""
    codes = {name: rows[name].cat.codes.replace(-1, np.nan) for name in rows.select_dtypes("category")}
    return np.ascontiguousarray(rows.assign(**codes), float)


def one_row(model, row):
    """Return each model's quickest call. LightGBM's takes numbers that are already encoded."""
    if isinstance(model, LGBMClassifier):
        numbers = encoded(row)
        return lambda: model.booster_.predict(numbers, num_threads=1)
    record = row.to_dict("records")[0]
    if isinstance(model, CatBoostClassifier):
        values = list(record.values())
        return lambda: model.predict(values, thread_count=1)
    return (lambda: model.predict_one(record)) if hasattr(model, "predict_one") else lambda: model.predict(row)


def compiled_calls(model, test, folder):
    """Return lleaves' call on a frame, and a call of its bare C function on one row that is already encoded."""
    model.booster_.save_model(folder / "lightgbm.txt")
    for_batch, for_row = (lleaves.Model(str(folder / "lightgbm.txt")) for _ in range(2))
    for_batch.compile()
    for_row.compile(fblocksize=for_row.num_trees())  # as its manual advises for single rows
    row, result = (ctypes.c_double * test.shape[1])(*encoded(test[:1])[0]), (ctypes.c_double * 1)()
    return lambda: for_batch.predict(test), lambda: for_row._c_entry_func(row, result, 0, 1)


def catboost_for(X):
    words = list(X.select_dtypes(exclude="number"))
    return CatBoostClassifier(cat_features=words, verbose=False, allow_writing_files=False)


def accuracy_elsewhere(data):
    """Return the accuracy and the log loss on further tables, whose last quarter is held out."""
    rows = []
    for name in "amazon", "cover", "rain", "santander":
        X = pd.read_csv(data / name / f"{name}.csv.gz")
        y, cut = X.pop("label"), len(X) * 3 // 4
        coded = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        rows.append([name])
        for model, given in (AutoNB(), X), (catboost_for(X), X), (LGBMClassifier(verbose=-1), coded):
            chances = model.fit(given[:cut], y[:cut]).predict_proba(given[cut:])
            accuracy = np.mean(model.classes_[chances.argmax(1)] == y[cut:])
            rows[-1].append(f"{accuracy:.1%}, {log_loss(y[cut:], chances):.3f}")
    return markdown(["Accuracy, log loss", "AutoNB", "CatBoost", "LightGBM"], rows)


def stored_bytes(model, folder):
    if not hasattr(model, "save"):
        return len(pickle.dumps(model))
    model.save(folder / "model.nbfast")
    return (folder / "model.nbfast").stat().st_size


def main(data, out):
    out.mkdir(parents=True, exist_ok=True)
    if data:
        title, (X, y), (X_test, y_test) = "Adult", adult(data, "data"), adult(data, "test")
    else:
        title, (X, y), (X_test, y_test) = "made-up data", made_up_table(32_000), made_up_table(16_000, seed=1)
    words = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), words), remainder=StandardScaler())
    # LightGBM reads category columns itself, and their conversion is not timed.
    coded, coded_test = (frame.astype(dict.fromkeys(words, "category")) for frame in (X, X_test))
    contenders = {
        "AutoNB": (AutoNB(), X, X_test),
        "MixedNB": (MixedNB(), X, X_test),
        "Logistic regression": (make_pipeline(encoder, LogisticRegression(max_iter=1000)), X, X_test),
        "CatBoost": (catboost_for(X), *(frame.fillna(dict.fromkeys(words, "")) for frame in (X, X_test))),
        "LightGBM": (LGBMClassifier(verbose=-1), coded, coded_test),
    }
    fits = [
        best_seconds([lambda model=model, X=X: model.fit(X, y)], rounds=0 if name == "CatBoost" else 3, budget=0.5)[0]
        for name, (model, X, _) in contenders.items()
    ]
    compiled_batch, compiled_row = compiled_calls(contenders["LightGBM"][0], coded_test, out)
    batch_calls = [lambda model=model, X=test: model.predict(X) for model, _, test in contenders.values()]
    *batches, lleaves_batch = best_seconds([*batch_calls, compiled_batch])
    row_calls = [one_row(model, test[:1]) for model, _, test in contenders.values()]
    *latencies, lleaves_row = best_seconds([*row_calls, compiled_row])
    rows = [
        (
            name,
            f"{model.score(test, y_test):.1%}",
            f"{log_loss(y_test, model.predict_proba(test)):.3f}",
            *map(duration, seconds),
            f"{stored_bytes(model, out) / 1000:,.0f} kB",
        )
        for (name, (model, _, test)), *seconds in zip(contenders.items(), fits, batches, latencies, strict=True)
    ]
    rows.append(("LightGBM, compiled by lleaves", "", "", "", duration(lleaves_batch), duration(lleaves_row), ""))
    headings = [title, "Accuracy", "Log loss", "Fit", "Test rows", "One row", "File"]
    print(machine(), markdown(headings, rows), sep="\n\n")
    print(
        f"AutoNB fits {times(fits[-1] / fits[0])} as fast as LightGBM. Against lleaves: "
        f"test rows {times(lleaves_batch / batches[0])}, one row {times(lleaves_row / latencies[0])}\n"
    )
    if data:
        print(accuracy_elsewhere(data))
    models = {name: contenders[name][0] for name in ("MixedNB", "AutoNB")}
    draw_reliability(models, X_test, y_test, title, out / "reliability.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder laid out as docs/performance.md says")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    main(**vars(parser.parse_args()))
