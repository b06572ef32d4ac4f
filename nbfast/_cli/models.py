"""Fits a model to the command's columns, and picks out the rows and the labels that a model takes."""

from collections.abc import Collection

from .._estimators.auto import AutoNB
from .._estimators.decision import Decision
from .._estimators.mixed import MixedNB
from .._estimators.text import TextNB
from .._input.labels import SEVERAL_LABELS
from .._util.types import Foreign, Label
from .csv_tables import UNNAMED
from .data import Columns, cells, column

GLIMPSE = 2000  # rows that show whether a column is text


def estimator_of(model: Foreign) -> Foreign:
    """Return the estimator, out of any `Decision`."""
    return model.estimator if isinstance(model, Decision) else model


def reads_text(model: Foreign) -> bool:
    """Return whether a model's rows are texts."""
    return isinstance(estimator_of(model), TextNB)


def wanted_columns(model: Foreign, *named: str | None) -> list[str]:
    """Return the names of the columns that a model reads, and those that the user has given."""
    own = ["text"] if reads_text(model) else getattr(model, "feature_names_in_", ())
    return [*own, *filter(None, named)]


def fitted(columns: Columns, label: str, kind: str | None, ignored: Collection[str]) -> Foreign:
    """Return a new model of the given kind, or of the one that suits the columns."""
    for name in ignored:
        column(columns, name)
    # Spare separators make columns without a name or a value, which later files may lack.
    spare = [name for name in columns if name.startswith(UNNAMED) and all(map(_is_blank, cells(columns[name])))]
    columns, labels = labelled({name: columns[name] for name in columns if name not in spare}, label, [])
    used = [name for name in columns if name not in ignored]
    if not labels or not used:
        raise ValueError("A fit needs some rows, and a column beside the label.")
    if kind == "text" and len(used) > 1:
        raise ValueError(f"A text model reads one column, but there are {used}. Leave the others out with --ignore.")
    if kind == "text" or (kind is None and len(used) == 1 and _is_text(cells(columns[used[0]][:GLIMPSE]))):
        return TextNB().fit(columns[used[0]], labels)
    declared = {name: "ignore" for name in ignored if name != label} or None
    model = MixedNB(columns=declared) if kind == "mixed" else AutoNB(columns=declared, verbose=True)
    return model.fit(_table(columns), labels)


def _is_text(values: list[Foreign]) -> bool:
    """Return whether values are free text, or words that hardly repeat, such as names."""
    kind = MixedNB().fit([[value] for value in values], [0] * len(values)).column_kinds_[0]
    are_words = all(isinstance(value, str | None) for value in values)
    return kind == "text" or (kind == "categorical" and are_words and len(set(values)) > max(20, len(values) / 2))


def label_column(model: Foreign, columns: Columns, given: str | None) -> str:
    """Return the name of the labels' column: the given one, "label", or the only one that the model does not know."""
    known = set(getattr(model, "feature_names_in_", ()))
    others = [name for name in columns if name not in known]
    if given is None and "label" not in others and len(others) != 1:
        raise ValueError(f"Name the column of labels with --label. The columns are {', '.join(map(repr, columns))}.")
    return given or ("label" if "label" in others else others[0])


def labelled(columns: Columns, name: str, classes: list[Label]) -> tuple[Columns, list[Label]]:
    """Return the other columns and the labels, without blank rows. A label that spells a class is that class."""
    labels = cells(column(columns, name))
    others = {key: values for key, values in columns.items() if key != name}
    if {list, dict} & set(map(type, labels)):
        raise ValueError(f"The labels in {name!r} are nested. {SEVERAL_LABELS}")
    if any(map(_is_blank, set(labels))):
        lists = {key: cells(values) for key, values in others.items()}
        for row in (row for row, label in enumerate(labels) if _is_blank(label)):
            if found := [own[row] for own in lists.values() if not _is_blank(own[row])]:
                raise ValueError(f"A row has no label. It begins with {str(found[0])[:60]!r}.")
        kept = [row for row, label in enumerate(labels) if not _is_blank(label)]
        others = {key: [own[row] for row in kept] for key, own in lists.items()}
        labels = [labels[row] for row in kept]
    exact = {str(label): label for label in classes}
    loose = {_loose(label): label for label in classes}
    meant = {label: exact.get(str(label), loose.get(_loose(label), label)) for label in set(labels)}
    return others, [meant[label] for label in labels]


def _is_blank(value: object) -> bool:
    """Return whether a cell holds nothing."""
    return value is None or not str(value).strip()


def _loose(label: Label) -> str:
    """Return a label without what programs change when they write it, as in TRUE and 1.0."""
    return str(label).strip().casefold().removesuffix(".0")


def rows_for(model: Foreign, columns: Columns, text: str | None, passed_by: Collection[str] = ()) -> Foreign:
    """Return the columns as a model takes them. `text` names that of a text model, and some are only passed by."""
    if reads_text(model):
        if text is None and "text" not in columns and len(columns) != 1:
            raise ValueError(f"Name the column of texts with --text. The columns are {', '.join(map(repr, columns))}.")
        return column(columns, text or ("text" if "text" in columns else next(iter(columns))))
    names = getattr(model, "feature_names_in_", None)
    if names is None:
        return list(zip(*(cells(columns[name]) for name in columns if name not in passed_by), strict=True))
    ignored = {name for name, kind in getattr(estimator_of(model), "column_kinds_", {}).items() if kind == "ignore"}
    return _table({name: column(columns, name) for name in names if name in columns or name not in ignored})


def _table(columns: Columns) -> Foreign:
    """Return columns as one table."""
    import pyarrow

    return pyarrow.table(columns)
