"""The command `nbfast`."""

import csv
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn import metrics

import nbfast
from nbfast._cli.commands import run

COMMAND = [sys.executable, "-P", "-m", "nbfast"]
MESSAGES = "__label__spam Win a free prize\r\n\n__label__ham Lunch at noon\n" * 5


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"{n:04}" for n in range(300)], "size": random.normal(5, 2, 300).round(2)})
    frame["plan"] = random.choice(["Yes", "No", "café"], 300)
    frame["kind"] = np.where(frame["size"] + (frame["plan"] == "Yes") + random.normal(size=300) > 5, "007", "7")
    frame.to_csv("people.csv", index=False)
    Path("messages.txt").write_text(MESSAGES, "utf-8", newline="")
    return frame


@pytest.fixture
def command(capsys, monkeypatch):
    def call(line, given="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(given.encode()))))
        assert run(shlex.split(line)) == status, capsys.readouterr().err
        out, err = capsys.readouterr()
        return err if status else out

    return call


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


SAVED = {
    "clean.csv": lambda frame, path: frame.to_csv(path, index=False),
    "packed.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "excel.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "tabs.txt": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "blank.csv": lambda frame, path: Path(path).write_bytes(f"{frame.to_csv(index=False)},,,\n".encode()),
    "peop[l]e.csv": lambda frame, path: (frame.to_csv(path, index=False), frame[:9].to_csv("people.csv")),
    "people.parquet": lambda frame, path: frame.to_parquet(path),
    "people.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("file", SAVED)
def test_each_format_gives_pythons_answers(command, people, file):
    SAVED[file](people, file)
    assert "gaussian" in command(f"fit {file} --label kind --ignore id --model mixed --output model")
    expected = nbfast.MixedNB().fit(people[["size", "plan"]], people["kind"])
    rows = table(command(f"predict model {file} --keep id"))[:300]
    assert [(row["id"], row["label"]) for row in rows] == list(zip(people["id"], expected.predict(people), strict=True))
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected.predict_proba(people).max(1), abs=1e-6)


def test_every_row_of_a_csv_file_is_read_as_it_is_written(command):
    command("fit people.csv --label kind --ignore id --model mixed --output model")
    names = ["'a'", "#1", "b", "#2 x", *["c"] * 40_000, 'd, "e"\nf']
    pd.DataFrame({"id": names, "size": 1, "plan": "No"}).to_csv("odd.csv", index=False, lineterminator="\n")
    assert [row["id"] for row in table(command("predict model odd.csv --keep id"))] == names


RETYPED = {
    "a padded title": lambda text: "kind,,,\n,,,\nMade on,Monday,,\n" + text,
    "a line that names the separator": lambda text: "sep=;\n" + text.replace(",", ";"),
    "a header in two rows": lambda text: "Who,,What,\n" + text,
    "a wrapped header": lambda text: text.replace("id,", '"i\nd",', 1),
    "other spellings of the names": lambda text: text.replace("id,size,plan,kind", "I_D, Size,PLAN,Kind"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 9),
    "only carriage returns": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n  \n\n,,,\n", 3),
    "spare separators": lambda text: text.replace("\n", ",,\n"),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("change", RETYPED)
@pytest.mark.parametrize("source", ["typed.csv", "-"])
def test_csv_as_people_save_it_gives_the_same_answers(command, people, change, source):
    command("fit people.csv --label kind --ignore id --model mixed --output model")
    text = RETYPED[change](people.to_csv(index=False, lineterminator="\n"))
    Path("typed.csv").write_bytes(text.encode())
    assert command(f"predict model {source} --keep id", text) == command("predict model people.csv --keep id")
    command(f"fit {source} --label kind --ignore id --model mixed --output other", text)
    assert command("test other - --label kind", text) == command("test model people.csv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "gbk"])
def test_encodings(command, people, encoding):
    command("fit people.csv --label kind --model mixed --output model")
    people.to_csv("other.csv", index=False, encoding=encoding)
    assert "--encoding" in command("test model other.csv", status=1)
    assert command(f"test model other.csv --encoding {encoding}") == command("test model people.csv")


def test_each_line_of_a_single_column_is_one_text(command):
    command("fit messages.txt --output model")
    Path("texts.csv").write_text('message\na prize\n\ntext\ncall, text, or write\n"lunch; now"\n')
    texts = [row["message"] for row in table(command("predict model texts.csv --keep message"))]
    assert texts == ["a prize", "", "text", "call, text, or write", "lunch; now"]


def test_a_value_that_is_given_as_the_label_is_no_header(command):
    assert "no column '007'" in command("fit people.csv --label 007 --output model", status=1)


@pytest.mark.parametrize("file", ["times.jsonl", "times.json", "times.parquet"])
def test_dates_keep_their_zones(command, file):
    times = pd.date_range("2024-01-01", periods=200, freq="h", tz="America/Los_Angeles")
    frame = pd.DataFrame({"at": times, "id": "10-11-12", "label": np.where(times.hour < 12, "am", "pm")})
    nbfast.MixedNB().fit(frame[["at"]], frame["label"]).save("model")
    frame.to_parquet("times.parquet")
    frame.astype(str).to_json(file.replace("parquet", "json"), orient="records", lines=file.endswith("l"))
    rows = table(command(f"predict model {file} --keep id"))
    assert [(row["id"], row["label"]) for row in rows] == list(zip(frame["id"], frame["label"], strict=True))


def test_a_text_model_reads_lines_unless_the_file_or_an_option_says_otherwise(command):
    Path("messages.train").write_text(MESSAGES)
    command("fit messages.train --output model")
    assert json.loads(command("test model messages.train --json"))["rows"] == 10
    Path("tweets.csv").write_text("id,tweet\n1,a prize\n")
    assert "--text" in command("predict model tweets.csv --keep tweet", status=1)
    assert [row["label"] for row in table(command("predict model - --text tweet", "id,tweet\n1,a prize"))] == ["spam"]
    Path("tags.jsonl").write_text('{"text": "a prize", "label": ["a", "b"]}')
    assert "Several tags" in command("learn model tags.jsonl", status=1)


def test_json_of_mixed_types(command):
    command("fit people.csv --label kind --ignore id --model mixed --output model")
    Path("mixed.jsonl").write_text('{"size": 1, "plan": "Yes"}\n{"size": "2", "plan": 5}')
    assert [row["plan"] for row in table(command("predict model mixed.jsonl --keep plan"))] == ["Yes", "5"]


@pytest.mark.parametrize(("classes", "written"), [([False, True], "TRUE"), (["0", "1"], "1.0"), ([0, 1], "1.0")])
def test_a_label_matches_its_class_as_programs_write_it(command, classes, written):
    nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], classes).save("model")
    assert command("learn model -", f"plan,y\nteam,{written}\n") == "Rows learnt: 1\n"
    assert nbfast.load("model").class_count_.tolist() == [1, 2]


def test_the_figures_of_test(command, people):
    command("fit people.csv --label kind --output model")
    model = nbfast.load("model")
    report = json.loads(command("test model - --json", people.to_csv(index=False)))
    truth, answers = people["kind"], model.predict(people)
    assert report["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
    assert report["log_loss"] == pytest.approx(metrics.log_loss(truth, model.predict_proba(people)))
    assert report["classes"]["007"] == {
        "precision": pytest.approx(metrics.precision_score(truth, answers, pos_label="007")),
        "recall": pytest.approx(metrics.recall_score(truth, answers, pos_label="007")),
        "rows": (truth == "007").sum(),
    }
    assert sum(own["rows"] for own in report["confusions"]) == (truth != answers).sum()
    assert f"{report['accuracy']:.1%}" in command("test model people.csv")


def test_a_model_from_python_keeps_its_labels_and_its_rule(command, people):
    X, y = people[["size"]], (people["kind"] == "7").astype(int)
    decision = nbfast.Decision(nbfast.GaussianNB(), thresholds=0.8, otherwise=-1).fit(X, y)
    decision.save("model")
    X.assign(y=y).to_csv("numbers.csv", index=False)
    rows = list(map(json.loads, command("predict model numbers.csv --json --top 5 --reasons 1").splitlines()))
    assert [row["label"] for row in rows] == decision.predict(X).tolist()
    assert [row["label_1"] for row in rows] == decision.estimator.predict(X).tolist()
    assert all((row["probability"] is None) == (row["label"] == -1) for row in rows)
    assert json.loads(command("test model numbers.csv --json"))["accuracy"] == pytest.approx(decision.score(X, y))
    command("learn model numbers.csv")
    assert (nbfast.load("model").estimator.class_count_.sum(), nbfast.load("model").otherwise) == (600, -1)
    assert "Decision" in command("show model")


def test_lines_of_text(command):
    assert "prize" in command("fit messages.txt --output model")
    assert "New classes: ['post']" in command("learn model -", "__label__post Your parcel")
    rows = table(command("predict model - --keep text --keep label --reasons 1", "\ufeffa prize\n\n__label__x parcel"))
    assert [list(row.values())[:3] for row in rows[::2]] == [["a prize", "", "spam"], ["parcel", "x", "post"]]
    assert rows[0]["reason_1"] == "prize"
    command("fit - --output small --max-bytes 5000", MESSAGES)
    assert "compact" in command("learn small messages.txt", status=1)


def test_one_column_of_text_gets_a_text_model(command):
    texts = [f"{'good fine' if n % 2 else 'bad poor'} film number {n}" for n in range(100)]
    pd.DataFrame({"review": texts, "stars": [1, 5] * 50}).to_csv("reviews.csv", index=False)
    assert "TextNB" in command("fit reviews.csv --label stars --output model")
    assert json.loads(command("test model reviews.csv --label stars --json"))["accuracy"] == 1
    assert "--text" in command("predict model reviews.csv", status=1)
    assert table(command("predict model reviews.csv --text review"))[1]["label"] == "5"


def test_drift_and_export(command, people):
    command("fit people.csv --label kind --output model")
    assert command("drift model -", people.assign(size=500).to_csv(index=False)).startswith("1 of 2 columns")
    scored = duckdb.sql(
        command("export model --to sql --table people.csv --keep id").replace('"people"."csv"', "people")
    )
    assert [row[1] for row in sorted(scored.fetchall())] == nbfast.load("model").predict(people).tolist()
    command("export model --to onnx --output model.onnx")
    assert {one.name for one in onnx.load("model.onnx").graph.input} == {"size", "plan"}


@pytest.mark.parametrize(
    ("line", "given", "cause"),
    [
        ("fit people.csv --label kin --output model", "", "'kind'"),
        ("fit people.csv --label kind --ignore nothing --output model", "", "'nothing'"),
        ("fit people.csv --label kind --max-bytes 9000 --output model", "", "text models"),
        ("fit people.csv --label kind --output people.csv", "", "would replace"),
        ("fit people.csv --label kind", "", "--output"),
        ("fit - --output model", "__label__a __label__b text", "several labels"),
        ("fit - --output model", "", "no rows"),
        ("fit model --label kind --output other", "", "Cannot read model"),
        ("learn model -", "size,plan,kind\n1,No,7\n2,No,\n", "no label"),
        ("learn model -", "size,plan,kind\n1,No,7\nbig\x1b,No,7\n", "'size'"),
        ("predict model -", "size,other\n1,2\n", "'plan'"),
        (
            "predict model -",
            "size,plan\n1,No\n2,No\n3,No,4\n",
            "Line 4 is not CSV: the header has 2 cells, and it has 3",
        ),
        ("predict model -", 'size,plan\n1,"No\n2,No\n', "Line 3 is not CSV"),
        ("predict model -", "size,plan,plan\n1,No,No\n", "several columns named 'plan'"),
        ("predict model -", "size,plan\n", "no rows"),
        ("test model -", "size,plan,kind\n1,No,other\n", "model's classes"),
        pytest.param("test model -", "size,plan,kind\n" + "1,No,7\n" * 40_000 + "big,No,7", "row 40000", id="late"),
        ("predict model people.csv --encoding other", "", "unknown encoding"),
        ("predict model absent.csv", "", "absent.csv"),
        ("predict people.csv people.csv", "", "Cannot load people.csv"),
        ("export model --to sql --output model", "", "would replace"),
    ],
)
def test_a_mistake_gets_one_line_and_damages_nothing(command, line, given, cause):
    command("fit people.csv --label kind --ignore id --model mixed --output model")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    message = command(line, given, status=1).removesuffix("\n")
    assert cause in message
    assert message.isprintable()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_text_stays_text(command, monkeypatch):
    texts = ["=1+1", "@x", "-5", "+a", "\x1b[2J", "a\r=b"]
    Path("odd.jsonl").write_text("\n".join(json.dumps({"=name": text, "label": text}) for text in texts))
    assert "\x1b" not in command("fit odd.jsonl --model mixed --output model") + command("test model odd.jsonl")
    rows = table(command("predict model odd.jsonl --keep =name"))
    assert [row["'=name"] for row in rows] == ["'=1+1", "'@x", "-5", "'+a", "\x1b[2J", "a\r=b"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b" not in command("predict model odd.jsonl")


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
@pytest.mark.parametrize("header", ["", "text\n"], ids=["lines", "table"])
def test_a_pipe_gets_each_answer_at_once_and_may_close(command, header):
    if header:
        nbfast.MixedNB().fit([{"text": "a prize"}, {"text": "lunch"}], ["spam", "ham"]).save("model")
    else:
        command("fit messages.txt --output model")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "predict", "model", "-", "--json"], text=True, **pipes) as process:
        process.stdin.write(header)
        for text, label in ("a prize", "spam"), ("lunch", "ham"):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["label"] == label
        process.stdout.close()
        print("more", file=process.stdin, flush=True)
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    from nbfast import __main__

    monkeypatch.setitem(sys.modules, "tabulate", None)
    with pytest.raises(SystemExit, match=r"nbfast\[cli\]"):
        __main__.main()
