"""An exported AutoNB in DuckDB, and in onnxruntime beside LightGBM's own ONNX model.

python benchmarks/export.py [--data DATA]
"""

import argparse
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
from common import adult, best_seconds, duration, machine, made_up_table, markdown
from lightgbm import LGBMClassifier
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType

from nbfast import AutoNB

COPIES = 64  # of the test rows, so that a query's planning counts for little


def in_duckdb(model, rows):
    query = model.to_sql("people", dialect="duckdb")
    database = duckdb.connect()
    database.register("given", pd.concat([rows] * COPIES))
    database.execute("CREATE TABLE people AS SELECT * FROM given")
    (seconds,) = best_seconds([lambda: database.execute(f"CREATE OR REPLACE TABLE scored AS {query}")], rounds=0)
    return ["AutoNB in DuckDB", f"{len(query) // 1000:,} kB", duration(seconds / (COPIES * len(rows))), ""]


def in_onnxruntime(name, graph, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # LightGBM's graph declares a wrong shape, and each run would say so
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
    inputs = {one.name: inputs[one.name] for one in session.get_inputs()}
    row = {key: values[:1] for key, values in inputs.items()}
    batch, single = best_seconds([lambda: session.run(None, inputs), lambda: session.run(None, row)])
    batch /= len(next(iter(inputs.values())))
    return [f"{name} in onnxruntime", f"{graph.ByteSize() // 1000:,} kB", duration(batch), duration(single)]


def main(data):
    (X, y), (test, _) = (adult(data, "data"), adult(data, "test")) if data else map(made_up_table, (32_000, 16_000))
    words = list(X.select_dtypes(exclude="number"))
    model = AutoNB().fit(X, y)
    typed = test.fillna(dict.fromkeys(words, ""))
    columns = {name: typed[[name]].to_numpy(object if name in words else float) for name in test}

    def coded(rows):
        codes = {name: pd.Index(X[name].dropna().unique()).get_indexer(rows[name]) for name in words}
        return rows.assign(**codes).to_numpy(np.float32)

    trees = LGBMClassifier(verbose=-1).fit(coded(X), y, categorical_feature=X.columns.get_indexer(words).tolist())
    peer = convert_lightgbm(trees, initial_types=[("X", FloatTensorType([None, X.shape[1]]))], zipmap=False)
    rows = [
        in_duckdb(model, test),
        in_onnxruntime("AutoNB", model.to_onnx(), columns),
        in_onnxruntime("LightGBM", peer, {"X": coded(test)}),
    ]
    print(machine(), markdown(["Model", "Size", "A row in a batch", "One row"], rows), sep="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    main(parser.parse_args().data)
