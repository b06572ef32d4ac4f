"""Scores a data frame with an exported model, in each engine that the tests have."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd

TABLE = "odd ' \" table"
TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP", "O": "TEXT"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_database(database, dialect, model, X):
    """Return the labels and the probabilities."""
    X = X.assign(key=np.arange(len(X)))
    columns = ", ".join(f"{quoted(name)} {TYPES[X[name].dtype.kind]}" for name in X)
    rows = X.astype(dict.fromkeys(X.select_dtypes("datetime"), "string")).astype(object).where(X.notna(), None)
    marks = ", ".join(["%s" if dialect == "postgres" else "?"] * X.shape[1])
    database.execute(f"DROP TABLE IF EXISTS {quoted(TABLE)}")
    database.execute(f"CREATE TABLE {quoted(TABLE)} ({columns})")
    database.executemany(f"INSERT INTO {quoted(TABLE)} VALUES ({marks})", rows.to_numpy().tolist())
    scored = sorted(database.execute(model.to_sql(TABLE, dialect=dialect, keep=["key"])).fetchall())
    return [row[1] for row in scored], np.array([row[2:] for row in scored])


def in_duckdb(model, X):
    with duckdb.connect() as database:
        return in_database(database, "duckdb", model, X)


def in_sqlite(model, X):
    with closing(sqlite3.connect(":memory:")) as database:
        return in_database(database, "sqlite", model, X)


def onnx_inputs(session, X):
    """Return a frame as a graph takes it."""
    if [one.name for one in session.get_inputs()] == ["X"] and "X" not in X:
        return {"X": X.to_numpy(float)}
    inputs = {}
    for one in session.get_inputs():
        column = X[one.name]
        if one.type == "tensor(string)":
            column = column.astype(object).where(column.notna(), "").astype(str).to_numpy(object)
        elif column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            column = column.to_numpy(float, na_value=np.nan)
        inputs[one.name] = column[:, None]
    return inputs


def in_onnx(model, X):
    onnx.checker.check_model(graph := model.to_onnx(), full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString(), providers=["CPUExecutionProvider"])
    labels, chances = session.run(["label", "probabilities"], onnx_inputs(session, X))
    return labels.ravel().tolist(), chances


def postgres_programs():
    """Return the folder of the server's programs, or None. Debian keeps them off the path."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


@contextmanager
def postgres_server(programs):
    """Run a server that listens only on a socket in a new folder, and yield that folder."""
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "--log=log", "-o", f"-c listen_addresses= -k {folder}", "start")
        try:
            yield folder
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
