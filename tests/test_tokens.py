"""The compiled tokenizer and vocabulary, against scikit-learn's and against plain Python."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from nbfast import TextNB

ANY = st.characters() | st.characters(categories=["Cs", "Mn", "Zs"]) | st.sampled_from("aAbİΣσ_1 \n'\0")
# Repetition takes texts past a 64-character block and a 256-token batch.
TEXTS = st.builds(
    lambda text, times: text * times,
    st.text(ANY) | st.text(st.characters(codec="ascii")),
    st.sampled_from([1, 1, 7, 90]),
)
NGRAMS = st.sampled_from([(1, 1), (1, 2), (2, 2), (2, 4)])


def counted(text, **options):
    model = TextNB(**{"ngram_range": (1, 1), "weighting": "count"} | options).partial_fit([text], [0], classes=[0, 1])
    counts = dict(zip(model.vocabulary_, model.feature_count_[0].tolist(), strict=True))
    # Prediction must find the same features as training did.
    expected = sum(counts.values()) and model.feature_count_[0] @ model.feature_log_prob_[0]
    assert model.predict_joint_log_proba([text])[0, 0] == pytest.approx(expected)
    return counts


@settings(max_examples=400)
@given(TEXTS, NGRAMS, st.booleans())
def test_sklearn_tokens_are_count_vectorizers(text, ngrams, lowercase):
    options = {"ngram_range": ngrams, "lowercase": lowercase}
    assert counted(text, tokens="sklearn", **options) == Counter(CountVectorizer(**options).build_analyzer()(text))


def test_sklearn_tokens_on_every_code_point():
    text = " ".join(f"a{chr(code)}b" for code in range(0x110000))
    model = TextNB(tokens="sklearn", ngram_range=(1, 1)).partial_fit([text], [0], classes=[0])
    assert set(model.vocabulary_) == set(CountVectorizer().build_analyzer()(text))


@settings(max_examples=200)
@given(TEXTS, NGRAMS)
def test_characters_are_count_vectorizers(text, ngrams):
    expected = CountVectorizer(analyzer="char", ngram_range=ngrams).build_analyzer()(text)
    assert counted(text, tokens="char", ngram_range=ngrams) == Counter(expected)


@given(TEXTS)
def test_a_callable(text):
    assert counted(text, tokens=lambda text: text.split("a")) == Counter(text.lower().split("a"))


@settings(max_examples=200)
@given(st.text(st.characters(codec="ascii")), st.integers(1, 90))
def test_ascii_is_cut_alike_by_both_tokenizers(text, times):
    expected = Counter(re.findall(r"\w+|[!-~]", (text * times).lower()))
    assert counted(text * times) == expected == counted(text * times + "\u00a0")


@settings(max_examples=200)
@given(TEXTS)
def test_composed_and_decomposed_text_is_the_same(text):
    assert counted(unicodedata.normalize("NFD", text + " é한" * 50)) == counted(text + " é한" * 50)


def standard(text, lowercase):
    text = unicodedata.normalize("NFKC", text.replace("™", " ™ ").replace("\u00b4", "'"))
    return unicodedata.normalize("NFKC", (text.casefold() if lowercase else text).replace("i\u0307", "i"))


@pytest.mark.parametrize("lowercase", [False, True])
def test_every_text_that_needs_python_goes_there(lowercase):
    """Each character that has a case or a decomposition, in a text of its own."""
    characters = [c for c in map(chr, range(0x20000)) if c.lower() != c or not unicodedata.is_normalized("NFKD", c)]
    texts = [f"Ab{form}Ab" for c in characters for form in (c, unicodedata.normalize("NFD", c))]
    prepared = [standard(text, lowercase) for text in texts]
    given, expected = (
        TextNB(ngram_range=(1, 1), lowercase=lowers).partial_fit(rows, [0] * len(rows), classes=[0])
        for rows, lowers in [(texts, lowercase), (prepared, False)]
    )
    assert given.vocabulary_ == expected.vocabulary_
    assert np.array_equal(given.feature_count_, expected.feature_count_)


@pytest.mark.parametrize("word", ["x", "xy", "xyz"])
@pytest.mark.parametrize("start", range(60, 66))
def test_short_words_at_the_edge_of_a_block(word, start):
    assert counted(" " * start + word, tokens="sklearn") == ({word: 1} if len(word) > 1 else {})


@pytest.mark.parametrize(
    "text, tokens",
    [
        ("I\u2019ve won £5!!", "i ' ve won £ 5 ! !"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("很好吃ok，カナ", "很 好 吃 ok , カ ナ"),
        ("น้ำดี", "น้\u0e4d า ดี"),
        ("Acme™ don\u00b4t", "acme tm don ' t"),
        ("한국어 말", "한국어 말"),
        ("👍🏽👩\u200d🎨🇫🇷🇩🇪❤\ufe0fx", "👍🏽 👩 🎨 🇫🇷 🇩🇪 ❤ x"),
        ("\ufeffsoft\u00adware\u200bword\0a\ud800b", "softwareword a b"),
        ("می\u200cخواهم", "میخواهم"),
        ("ﬁnal ＳＡＬＥ İzmir i\u0307zmir Straße ΟΔΟΣ οδος ｶﾞ…", "final sale izmir izmir strasse οδοσ οδοσ ガ . . ."),
    ],
)
def test_unicode_tokens(text, tokens):
    assert counted(text) == Counter(tokens.split())


def test_stop_words_go_before_ngrams():
    found = counted("The cat of Café world", ngram_range=(2, 2), stop_words={"the", "OF", "cafe\u0301"})
    assert found == {"cat world": 1}


def test_every_format_character_is_dropped():
    invisible = [
        c
        for c in map(chr, range(0x110000))
        if unicodedata.category(c) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(c, "")
    ]
    assert counted(" ".join(f"a{c}b" for c in invisible)) == {"ab": len(invisible)}


@settings(max_examples=200)
@given(st.lists(st.sampled_from("abcd"), max_size=40), st.integers(1, 30), st.sampled_from(["", " é"]))
def test_stop_words_of_several_tokens_are_dropped_as_phrases(letters, times, ending):
    text = " ".join(letters * times) + ending
    kept = re.sub("a b c d|a b|c c a|d", "", text).split()
    expected = Counter(kept + [f"{first} {second}" for first, second in pairwise(kept)])
    assert counted(text, ngram_range=(1, 2), stop_words=["a b", "A B C D", "c c a", "d"]) == expected


def test_a_contraction_as_a_stop_word():
    assert counted("I don\u2019t know Don", stop_words=["don't"]) == {"i": 1, "know": 1, "don": 1}
    assert counted("New York is new", tokens="sklearn", stop_words=["new york"]) == {"is": 1, "new": 1}


def test_tokens_that_differ_in_one_byte_stay_apart():
    tokens = [f"{'x' * size}{end}" for size in range(30) for end in ("", "\0", "\0\0", "y")] + list(
        map(str, range(99_999))
    )
    assert counted("", tokens=lambda _: tokens) == Counter(tokens)


@pytest.mark.parametrize("unit", ["a", "好", "!", "\u0301\u0316", "\ud800"])
def test_a_very_long_text_without_spaces(unit):
    text = "a" + unit * 2_000_000
    model = TextNB().fit([text, "b", "b"], [0, 1, 1])
    assert len(model.vocabulary_) <= 5
    assert np.argmax(model.predict_joint_log_proba([text])) == 0
