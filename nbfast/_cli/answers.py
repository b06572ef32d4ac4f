"""What `predict` says about a batch, and what `test` adds up over its batches."""

from collections import Counter

import numpy as np

from .._estimators.decision import Decision
from .._util.types import Floats, Foreign, Label

LEAST_CHANCE = 1e-15  # in the log loss, so that one impossible label does not make it infinite
LISTED_CONFUSIONS = 10


def answers(model: Foreign, rows: Foreign, top: int, reasons: int) -> dict[str, Foreign]:
    """Return each row's label with its probability, and any likeliest labels and reasons. Figures are arrays."""
    ranked, chances = model.predict_top(rows, max(top, 1))
    labels, own = ranked[:, 0].tolist(), chances[:, 0]
    if isinstance(model, Decision):
        labels = model.predict(rows).tolist()
        own = _chances_of(model, rows, labels)
    result = {"label": labels, "probability": own}
    for rank in range(min(top, ranked.shape[1])):
        result[f"label_{rank + 1}"] = ranked[:, rank].tolist()
        result[f"probability_{rank + 1}"] = chances[:, rank]
    if reasons:
        names, sizes = model.explain_many(rows).top(reasons, positive=True)
        for rank in range(reasons):
            result[f"reason_{rank + 1}"] = names[:, rank].tolist()
            result[f"log_odds_{rank + 1}"] = sizes[:, rank]
    return result


def _chances_of(model: Foreign, rows: Foreign, labels: list[Label]) -> Floats:
    """Return the probability of one label for each row, or NaN where that is no class."""
    positions = {label: position for position, label in enumerate(model.classes_.tolist())}
    found = np.array([positions.get(label, -1) for label in labels])
    return np.where(found < 0, np.nan, model.predict_proba(rows)[np.arange(len(found)), found])


class Scores:
    """The figures of a model on labelled rows."""

    def __init__(self) -> None:
        self.outcomes: Counter[tuple[Label, Label]] = Counter()  # by the true label and the answer
        self.loss = 0.0

    def add(self, model: Foreign, rows: Foreign, labels: list[Label]) -> None:
        """Count a batch."""
        self.outcomes.update(zip(labels, model.predict(rows).tolist(), strict=True))
        self.loss -= float(np.log(np.fmax(_chances_of(model, rows, labels), LEAST_CHANCE)).sum())

    def report(self) -> dict[str, Foreign]:
        """Return the figures. A precision or a recall without any rows is None."""
        rows = self.outcomes.total()
        if not rows:
            raise ValueError("There are no rows to test.")
        truths: Counter[Label] = Counter()
        answered: Counter[Label] = Counter()
        for (truth, answer), count in self.outcomes.items():
            truths[truth] += count
            answered[answer] += count
        classes = {
            str(label): {
                "precision": self.outcomes[label, label] / answered[label] if answered[label] else None,
                "recall": self.outcomes[label, label] / truths[label] if truths[label] else None,
                "rows": truths[label],
            }
            for label in sorted(truths | answered, key=str)
        }
        confusions = [
            {"label": truth, "predicted": answer, "rows": count}
            for (truth, answer), count in self.outcomes.most_common()
            if truth != answer
        ]
        return {
            "rows": rows,
            "accuracy": sum(self.outcomes[label, label] for label in truths) / rows,
            "log_loss": self.loss / rows,
            "classes": classes,
            "confusions": confusions[:LISTED_CONFUSIONS],
        }
