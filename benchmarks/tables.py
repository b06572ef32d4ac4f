"""AutoNB beside MixedNB, logistic regression and gradient boosting, and the reliability diagram.

python benchmarks/tables.py [--data DATA] [--out FOLDER]
"""

import argparse
from pathlib import Path

from common import adult, best_seconds, duration, machine, made_up_table, markdown
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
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


def main(data, out):
    if data:
        title, (X, y), (X_test, y_test) = "Adult", adult(data, "data"), adult(data, "test")
    else:
        title, (X, y), (X_test, y_test) = "made-up data", made_up_table(32_000), made_up_table(16_000, seed=1)
    words = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), words), remainder=StandardScaler())
    # Gradient boosting reads category columns itself, and their conversion is not timed.
    coded, coded_test = (frame.astype(dict.fromkeys(words, "category")) for frame in (X, X_test))
    contenders = {
        "AutoNB": (AutoNB(), X, X_test),
        "MixedNB": (MixedNB(), X, X_test),
        "Logistic regression": (make_pipeline(encoder, LogisticRegression(max_iter=1000)), X, X_test),
        "Gradient boosting": (HistGradientBoostingClassifier(random_state=0), coded, coded_test),
    }
    fits = best_seconds([lambda model=model, X=X: model.fit(X, y) for model, X, _ in contenders.values()], budget=0.5)

    def one_row(model, row):
        record = row.to_dict("records")[0]
        return (lambda: model.predict_one(record)) if hasattr(model, "predict_one") else lambda: model.predict(row)

    latencies = best_seconds([one_row(model, test[:1]) for model, _, test in contenders.values()])
    rows = [
        (
            name,
            f"{model.score(test, y_test):.1%}",
            f"{log_loss(y_test, model.predict_proba(test)):.3f}",
            duration(fit),
            duration(row),
        )
        for (name, (model, _, test)), fit, row in zip(contenders.items(), fits, latencies, strict=True)
    ]
    print(machine(), markdown([title, "Accuracy", "Log loss", "Fit", "One row"], rows), sep="\n\n")
    print(f"Against gradient boosting: fit {fits[-1] / fits[0]:.1f}×, one row {latencies[-1] / latencies[0]:,.0f}×")
    out.mkdir(parents=True, exist_ok=True)
    models = {name: contenders[name][0] for name in ("MixedNB", "AutoNB")}
    draw_reliability(models, X_test, y_test, title, out / "reliability.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder laid out as docs/performance.md says")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    main(**vars(parser.parse_args()))
