"""AutoNB beside MixedNB, logistic regression and LightGBM, and the reliability diagram.

python benchmarks/tables.py [--data DATA] [--out FOLDER]
"""

import argparse
import pickle
from pathlib import Path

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


def one_row(model, row):
    """Return each model's quickest call. LightGBM's takes numbers that are already encoded."""
    if isinstance(model, LGBMClassifier):
        numbers = row.assign(**{name: row[name].cat.codes for name in row.select_dtypes("category")}).to_numpy(float)
        return lambda: model.booster_.predict(numbers, num_threads=1)
    record = row.to_dict("records")[0]
    return (lambda: model.predict_one(record)) if hasattr(model, "predict_one") else lambda: model.predict(row)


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
        "LightGBM": (LGBMClassifier(verbose=-1), coded, coded_test),
    }
    fits = best_seconds([lambda model=model, X=X: model.fit(X, y) for model, X, _ in contenders.values()], budget=0.5)

    batches = best_seconds([lambda model=model, X=test: model.predict(X) for model, _, test in contenders.values()])
    latencies = best_seconds([one_row(model, test[:1]) for model, _, test in contenders.values()])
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
    headings = [title, "Accuracy", "Log loss", "Fit", "Test rows", "One row", "File"]
    print(machine(), markdown(headings, rows), sep="\n\n")
    fit, batch, row = (times(seconds[-1] / seconds[0]) for seconds in (fits, batches, latencies))
    print(f"AutoNB against LightGBM: fit {fit}, test rows {batch}, one row {row}")
    models = {name: contenders[name][0] for name in ("MixedNB", "AutoNB")}
    draw_reliability(models, X_test, y_test, title, out / "reliability.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder laid out as docs/performance.md says")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    main(**vars(parser.parse_args()))
