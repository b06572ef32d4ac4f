"""Fits a table straight from a CSV file, and prints the accuracy and the reasons for one row.

    python examples/churn.py customers.csv Churn
    python examples/churn.py customers.csv Churn --polars --separator ";"

Nothing is cleaned first: blanks, currency signs, identifiers and stray spellings are nbfast's to deal with.
"""

import argparse

import numpy as np

from nbfast import AutoNB


def read(path, separator, use_polars):
    if use_polars:
        import polars

        # By default polars guesses each type from the first 100 rows, and fails at a later blank.
        return polars.read_csv(path, separator=separator, infer_schema_length=None)
    import pandas

    return pandas.read_csv(path, sep=separator)


def main(path, label, separator, polars):
    table = read(path, separator, polars)
    if label not in table.columns:
        raise SystemExit(f"{path} has no column {label!r}, only {list(table.columns)}. Is --separator right?")
    X, y = table[[name for name in table.columns if name != label]], table[label]
    rows, labels = getattr(X, "iloc", X), getattr(y, "iloc", y)
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])

    model = AutoNB().fit(rows[train], labels[train])
    print(f"Accuracy on {len(test):,} held-out rows: {model.score(rows[test], labels[test]):.1%}")
    print("Left out:", [name for name, kind in model.column_kinds_.items() if kind == "ignore"])
    print(model.explain(rows[test[:1]]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", help="a CSV file with a header")
    parser.add_argument("label", help="the column to predict")
    parser.add_argument("--separator", default=",")
    parser.add_argument("--polars", action="store_true", help="read the file with polars, and not pandas")
    main(**vars(parser.parse_args()))
