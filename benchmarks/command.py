"""The command `nbfast` beside the command `fasttext`, from the start of the process to its end."""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import best_seconds, duration, markdown, newsgroups, sms, times

NBFAST = Path(sys.executable).with_name("nbfast")
FASTTEXT_OPTIONS = {"fastText": "", "With word pairs": "-wordNgrams 2 -epoch 25 -lr 1"}
MANY_BYTES = 80_000_000


def run(line, folder):
    return subprocess.run(shlex.split(line), cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def write_files(folder, train, test):
    """In lower case, since fastText's command does not fold it, and shuffled, since it learns in the file's order."""
    for name, (texts, labels) in {"train": train, "test": test}.items():
        texts = [" ".join(text.lower().split()) for text in texts]
        lines = [f"__label__{label} {text}\n" for label, text in zip(labels, texts, strict=True)]
        random.Random(0).shuffle(lines)
        (folder / f"{name}.txt").write_text("".join(lines), "utf-8")
    unlabelled = "".join(f"{text}\n" for text in texts)
    copies = MANY_BYTES // len(unlabelled)
    (folder / "one.txt").write_text(f"{texts[0]}\n", "utf-8")
    (folder / "many.txt").write_text(unlabelled * copies, "utf-8")
    return copies * len(texts)


def race(name, train, test, folder):
    many = write_files(folder, train, test)
    nbfast = shlex.quote(str(NBFAST))
    models = range(len(FASTTEXT_OPTIONS))
    fits = [
        f"fasttext supervised -input train.txt -output {number} -thread 2 -verbose 0 {options}"
        for number, options in enumerate(FASTTEXT_OPTIONS.values())
    ]
    jobs = {"fit": [f"{nbfast} fit train.txt --output model", *fits]}
    for job, file in ("predict one line", "one.txt"), (f"predict {many:,} lines", "many.txt"):
        jobs[job] = [f"{nbfast} predict model {file}", *(f"fasttext predict-prob {n}.bin {file}" for n in models)]
    for job, lines in jobs.items():
        ours, *theirs = best_seconds([partial(run, line, folder) for line in lines], rounds=1)
        yield [f"{name}, {job}", duration(ours), *(times(seconds / ours) for seconds in theirs)]
    accuracy = run(f"{nbfast} test model test.txt", folder).split()[1].decode()
    precisions = [float(run(f"fasttext test {n}.bin test.txt", folder).split()[3]) for n in models]
    yield [f"{name}, accuracy", accuracy, *(f"{precision:.1%}" for precision in precisions)]


def main(data):
    texts, labels = sms(data)
    corpora = {
        "SMS": ((texts[:4000], labels[:4000]), (texts[4000:], labels[4000:])),
        "20 Newsgroups": (newsgroups(data, "train"), newsgroups(data, "test")),
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name, parts in corpora.items() for row in race(name, *parts, Path(folder))]
    print(markdown(["Job", "nbfast", *FASTTEXT_OPTIONS], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/performance.md says")
    main(parser.parse_args().data)
