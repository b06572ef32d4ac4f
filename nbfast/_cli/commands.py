"""The seven subcommands and their options."""

import io
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path

import click
import numpy as np

from .._io.loading import load
from .._model.saving import write_to
from .._util.html import short
from .._util.types import Foreign, Label
from .answers import Scores, answers
from .data import Data, cells, column
from .models import estimator_of, fitted, label_column, labelled, reads_text, rows_for, wanted_columns
from .output import print_table, say, write_csv, write_json_lines

LISTED_CLASSES = 30
ROW = re.compile(r"(?<= (?:in|at) row )\d+")

model_argument = click.argument("path", metavar="MODEL")
label_option = click.option("--label", metavar="COLUMN", help="The column of labels.")
text_option = click.option("--text", metavar="COLUMN", help="The column that a text model reads.")
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


def data_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand DATA, with the option on how to read it."""

    @click.argument("data")
    @click.option("--encoding", default="utf-8", help="That of CSV or lines, such as cp1252. By default, utf-8.")
    @wraps(command)
    def with_data(data: str, encoding: str, **options: Foreign) -> None:
        """Run the subcommand. A model numbers the rows of its batch, and an error is to number those of DATA."""
        source = Data(data, encoding)
        try:
            command(data=source, **options)
        except ValueError as error:
            raise ValueError(ROW.sub(lambda row: str(source.first_row + int(row[0])), str(error))) from None

    return with_data


def run(arguments: list[str]) -> int:
    """Run the command, and return its exit status. A mistake gets one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            with commands.make_context("nbfast", arguments or ["--help"]) as context:
                commands.invoke(context)
            sys.stdout.flush()
    except click.exceptions.Exit as end:  # after --help
        return end.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `head`. Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except click.ClickException as error:
        say(f"Error: {error.format_message()}")
        return 1
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"Error: {error}")
        return 1
    return 0


@click.group()
@click.version_option(package_name="nbfast")
def commands() -> None:
    """Naive Bayes classifiers for tables and texts.

    DATA is a CSV, Parquet or JSON lines file, or - for a pipe. For a text model, any other file or a pipe has one
    text a line, after __label__NAME where a label is needed, unless --label or --text names a column.
    """


@commands.command()
@data_argument
@label_option
@click.option("--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option("--model", "kind", type=click.Choice(["auto", "mixed", "text"]), help="By default, auto or text.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="A column to leave out. It may be repeated.")
@click.option("--max-bytes", type=click.IntRange(1), help="Make a text model compact, for serving only.")
def fit(
    data: Data,
    label: str | None,
    output: str,
    kind: str | None,
    ignore: tuple[str, ...],
    max_bytes: int | None,
) -> None:
    """Fit a new model, and say how it read each column."""
    _refuse_to_replace(output, data.path)
    if data.has_lines(may_be_lines=label is None and kind in (None, "text")):
        model = fitted(data.whole((), may_be_lines=True), "label", "text", ignore)
    else:
        label = label or "label"
        model = fitted(data.whole([label, *ignore], may_be_lines=False), label, kind, ignore)
    if max_bytes is not None:
        if not reads_text(model):
            raise ValueError("--max-bytes is for text models, and this is a model of a table.")
        model = model.compact(max_bytes)
    model.save(output)
    _describe(model)


@commands.command()
@model_argument
@data_argument
@label_option
@text_option
def learn(path: str, data: Data, label: str | None, text: str | None) -> None:
    """Teach a model more rows. Its file changes only if all of them are learnt."""
    model = load(path)
    if not hasattr(model, "partial_fit"):
        raise ValueError("An AutoNB cannot learn on. Fit it again on all the rows, or fit with --model mixed.")
    known = set(model.classes_.tolist())
    learnt = 0
    for rows, labels in _labelled_batches(model, data, label, text):
        model.partial_fit(rows, labels, classes=list(dict.fromkeys([*model.classes_.tolist(), *labels])))
        learnt += len(labels)
    model.save(path)
    print(f"Rows learnt: {learnt:,}")
    if new := [label for label in model.classes_.tolist() if label not in known]:
        print(f"New classes: {short(new, 300)}")


@commands.command()
@model_argument
@data_argument
@label_option
@text_option
@json_option
def test(path: str, data: Data, label: str | None, text: str | None, as_json: bool) -> None:
    """Measure a model on labelled rows."""
    model = load(path)
    scores = Scores()
    for rows, labels in _labelled_batches(model, data, label, text):
        scores.add(model, rows, labels)
    report = scores.report()
    classes = set(model.classes_.tolist())
    if not any(truth in classes for truth, _ in scores.outcomes):
        raise ValueError(f"No label is one of the model's classes, which are {short(model.classes_.tolist(), 300)}.")
    if as_json:
        print(json.dumps(report, default=str))
        return
    print(f"Accuracy {report['accuracy']:.1%} and log loss {report['log_loss']:.3f}, on {report['rows']:,} rows")
    figures = [
        [name, *("-" if own[key] is None else f"{own[key]:.1%}" for key in ("precision", "recall")), own["rows"]]
        for name, own in report["classes"].items()
    ]
    print_table(["class", "precision", "recall", "rows"], figures)
    if report["confusions"]:
        print_table(["label", "predicted", "rows"], [list(own.values()) for own in report["confusions"]])


@commands.command()
@model_argument
@data_argument
@click.option("--keep", metavar="COLUMN", multiple=True, help="A column to copy. It may be repeated.")
@click.option("--top", metavar="K", type=click.IntRange(0), default=0, help="Add the K likeliest labels.")
@click.option("--reasons", metavar="K", type=click.IntRange(0, 1000), default=0, help="Add the K strongest reasons.")
@text_option
@json_option
def predict(
    path: str, data: Data, keep: tuple[str, ...], top: int, reasons: int, text: str | None, as_json: bool
) -> None:
    """Write each row's label and its probability, as CSV."""
    model = load(path)
    batches = data.batches(wanted_columns(model, text, *keep), may_be_lines=reads_text(model) and not text)
    for number, columns in enumerate(batches):
        found = answers(model, rows_for(model, columns, text, keep), top, reasons)
        result = {f"given_{name}" if name in found else name: cells(column(columns, name)) for name in keep} | found
        if as_json:
            write_json_lines(result)
        else:
            write_csv(result, with_header=number == 0)
        sys.stdout.flush()


@commands.command()
@model_argument
def show(path: str) -> None:
    """Describe a model."""
    _describe(load(path))


@commands.command()
@model_argument
@data_argument
@text_option
def drift(path: str, data: Data, text: str | None) -> None:
    """Say how rows differ from those of training."""
    model = load(path)
    columns = data.whole(wanted_columns(model, text), may_be_lines=reads_text(model) and not text)
    print(model.drift(rows_for(model, columns, text)))


@commands.command()
@model_argument
@click.option("--to", "target", type=click.Choice(["sql", "onnx"]), required=True)
@click.option("--output", metavar="FILE", help="By default, standard output.")
@click.option("--table", default="data", show_default=True, help="The table that the query reads.")
@click.option("--dialect", default="duckdb", show_default=True, help="Such as postgres or sqlite.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="A column that the query copies. It may be repeated.")
def export(path: str, target: str, output: str | None, table: str, dialect: str, keep: tuple[str, ...]) -> None:
    """Write a model as an SQL query or an ONNX graph."""
    model = load(path)
    if output is not None:
        _refuse_to_replace(output, path)
    elif sys.stdout.isatty():
        raise ValueError("An export is not for a terminal. Name a file with --output.")
    if target == "sql":
        content = f"{model.to_sql(table, dialect=dialect, keep=keep)}\n".encode()
    else:
        content = model.to_onnx().SerializeToString()
    write_to(sys.stdout.buffer if output is None else output, content)


def _refuse_to_replace(output: str, given: str) -> None:
    """Raise if the output is the input."""
    if Path(output).exists() and Path(given).exists() and Path(output).samefile(given):
        raise ValueError(f"--output would replace {given}. Name another file.")


def _labelled_batches(
    model: Foreign, data: Data, label: str | None, text: str | None
) -> Iterator[tuple[Foreign, list[Label]]]:
    """Yield rows as the model takes them, with their labels. A terminal shows the progress."""
    wanted = wanted_columns(model, label or "label", text)
    batches = data.batches(wanted, may_be_lines=reads_text(model) and not (label or text))
    with click.progressbar(batches, file=sys.stderr, hidden=not sys.stderr.isatty()) as shown:
        for columns in shown:
            others, labels = labelled(columns, label_column(model, columns, label), model.classes_.tolist())
            if labels:
                yield rows_for(model, others, text), labels


def _describe(model: Foreign) -> None:
    """Print a model's kind, its classes, and its columns or its strongest words."""
    estimator = estimator_of(model)
    counts = estimator.class_count_
    print(f"{short(' '.join(repr(model).split()), 300)}: {len(counts):,} classes, {counts.sum():,.0f} rows")
    largest = np.argsort(-counts, kind="stable")[:LISTED_CLASSES]
    classes = [[estimator.classes_[at], f"{counts[at]:,.0f}"] for at in largest]
    if reads_text(model):
        words = [" | ".join(estimator.top_tokens(label, 5)) if len(counts) > 1 else "" for label, _ in classes]
        print_table(
            ["class", "rows", "strongest words"], [[*own, one] for own, one in zip(classes, words, strict=True)]
        )
        return
    print_table(["class", "rows"], classes)
    names = getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))
    kinds = getattr(estimator, "column_kinds_", dict.fromkeys(names, "number"))
    placed = zip(kinds.items(), estimator.feature_importances_, strict=True)
    print_table(["column", "read as", "importance"], [[name, kind, f"{share:.1%}"] for (name, kind), share in placed])
