"""TextNB on real text: Wang and Manning's baselines, the default fit's cost, and that of one more message.

python benchmarks/text.py DATA
"""

import argparse
import resource
import sys
from pathlib import Path

from common import best_seconds, duration, machine, markdown, newsgroups, sentences
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from nbfast import TextNB

# The files, and the accuracy that Wang and Manning (2012) report with unigrams and with bigrams.
REPORTED = {
    "Sentence polarity": (["rt_polarity/rt-polarity.pos.gz", "rt_polarity/rt-polarity.neg.gz"], (77.9, 79.0)),
    "Subjectivity": (["subjectivity/quote.tok.gt9.5000.gz", "subjectivity/plot.tok.gt9.5000.gz"], (92.6, 93.6)),
}


def baselines(data):
    for name, (files, reported) in REPORTED.items():
        texts, y = sentences(*(data / file for file in files))
        for longest, theirs in enumerate(reported, 1):
            model = TextNB(ngram_range=(1, longest), model="multinomial", alpha=1.0, calibrate=False)
            ours = 100 * cross_val_score(model, texts, y, cv=StratifiedKFold(10, shuffle=True, random_state=0)).mean()
            yield name, longest, theirs, round(ours, 1)


def main(data):
    print(machine(), end="\n\n")
    (texts, y), test = newsgroups(data, "train"), newsgroups(data, "test")
    models = {"TextNB()": TextNB().fit(texts, y), "scikit-learn": make_pipeline(CountVectorizer(), MultinomialNB())}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    seconds = best_seconds([lambda model=model: model.fit(texts, y) for model in models.values()])
    rows = [
        (name, f"{model.score(*test):.1%}", f"{log_loss(test[1], model.predict_proba(test[0])):.2f}", duration(fit))
        for (name, model), fit in zip(models.items(), seconds, strict=True)
    ]
    print(markdown(["20 Newsgroups", "Accuracy", "Log loss", "Fit"], rows))
    print(f"The process peaked at {peak:.0f} MB in the first fit, with its data and imports.\n")

    small = sentences(*(data / file for file in REPORTED["Subjectivity"][0]))
    rows = []
    for model in TextNB().fit(*small), models["TextNB()"]:
        (update,) = best_seconds([lambda model=model: model.partial_fit(["one more message"], model.classes_[:1])])
        rows.append((*(f"{size:,}" for size in model.feature_count_.shape), duration(update)))
    print(markdown(["Classes", "Features", "partial_fit of one message"], rows))

    rows = list(baselines(data))
    print(markdown(["Data", "Longest n-gram", "Reported, %", "TextNB, %"], rows))
    return any(abs(ours - theirs) > 1 for *_, theirs, ours in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/performance.md says")
    sys.exit(main(parser.parse_args().data))
