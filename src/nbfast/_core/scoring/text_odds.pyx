# Explains texts: the log-odds of each token and n-gram. A word has those of its pieces too.

import numpy as np

cimport numpy as cnp
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from nbfast._core.arrays cimport doubles
from nbfast._core.scoring.explainers cimport Contest, checked_contests, settle
from nbfast._core.scoring.network_odds cimport Pair
from nbfast._core.text.analyzer cimport MOST_WORDS, Reading, Word, add_up, close_reading, open_reading
from nbfast._core.text.cells cimport size_of
from nbfast._core.text.pieces cimport Words, emit_all_pieces, list_words, word_at
from nbfast._core.text.text_scorer cimport TextScorer
from nbfast._core.text.texts cimport Texts

cnp.import_array()


cdef struct Workspace:
    Pair pair
    double* weights  # room for one feature's, in each class
    bint is_possible  # the label, by the weights so far
    # What the pieces of each word add, and whether any is known.
    Words words
    double piece_odds[MOST_WORDS]
    bint has_pieces[MOST_WORDS]


cdef inline int32_t column_of(TextScorer scorer, int32_t node) noexcept nogil:
    """Return a node's column, or -1 if it is no feature."""
    cdef int32_t column = scorer.store.column_of_node[node] if scorer.store.column_of_node else node
    return column if column >= 0 and size_of(scorer.store, column) >= 0 else -1


cdef int set_odds(TextScorer scorer, int32_t column, double value, Workspace* work, double* odds) except -1 nogil:
    """Set a column's term in one class less its term in the other."""
    cdef const double* weights = work.weights
    if scorer.is_dense:
        weights = &scorer.table[column, 0]
    else:
        scorer.formula.fill_rows(&column, 1, work.weights)
    odds[0] = 0
    if value and weights[work.pair.label] != weights[work.pair.against]:
        odds[0] = value * (weights[work.pair.label] - weights[work.pair.against])
    work.is_possible &= weights[work.pair.label] != -INFINITY or not value
    return 0


cdef int weigh_pieces(TextScorer scorer, Reading* reading, double scale, Workspace* work) except -1 nogil:
    """Find the words of a reading of nodes, and the log-odds of each one's pieces. The reading stays as it was."""
    cdef Py_ssize_t count = reading.count, i, j
    cdef int32_t column
    cdef double odds
    list_words(reading, scorer.store.vocabulary, &work.words)
    for i in range(work.words.count):
        emit_all_pieces(reading, scorer.store.vocabulary, &work.words, i, False)
        work.piece_odds[i] = 0
        work.has_pieces[i] = False
        for j in range(count, reading.count):
            if (column := column_of(scorer, reading.index[j])) >= 0:
                set_odds(scorer, column, scale, work, &odds)
                work.piece_odds[i] += odds
                work.has_pieces[i] = True
        reading.count = count
    return 0


cdef Py_ssize_t credit_words(
    TextScorer scorer, const Reading* reading, const Workspace* work, list new_words, int32_t* features, double* odds
) except -1 nogil:
    """Add the pieces' log-odds to their words' entries. A word that is no feature gets one. Return their number."""
    cdef Py_ssize_t count = reading.count, entry = 0, i
    cdef int32_t column
    cdef Word word
    for i in range(work.words.count):
        column = column_of(scorer, work.words.nodes[i]) if i < work.words.known else -1
        if column >= 0:
            while features[entry] != column:  # the words are in the order of the entries
                entry += 1
            odds[entry] += work.piece_odds[i]
        elif work.has_pieces[i]:
            word = word_at(reading, scorer.store.vocabulary, &work.words, i)
            with gil:
                new_words.append(PyUnicode_DecodeUTF8(<const char*>word.bytes, word.size, "surrogatepass"))
                features[count] = -len(new_words)
            odds[count] = work.piece_odds[i]
            count += 1
    return count


def text_entries(TextScorer scorer not None, strings, cnp.ndarray contests not None):
    """Settle the contests of some texts. Return (lengths, features, odds, new words) of what the model knows.

    The feature -1 is the first of the new words, which only have known pieces, -2 the second, and so on.
    """
    cdef Texts texts = Texts(scorer.analyzer, strings)
    cdef Contest* contest = checked_contests(contests, texts.count, scorer.formula.classes)
    cdef int64_t[::1] lengths = np.empty(texts.count, np.int64)
    cdef int32_t[::1] features = np.empty(2 * MOST_WORDS + texts.characters // 4, np.int32)
    cdef double[::1] odds = np.empty(features.shape[0]), weights = np.empty(scorer.formula.classes)
    cdef Py_ssize_t used = 0, count, row, i
    cdef list new_words = []
    cdef Workspace work
    cdef Reading reading
    cdef const double* bias
    cdef double scale
    cdef bint is_impossible
    work.weights = &weights[0]
    work.words.count = 0
    open_reading(&reading)
    try:
        with nogil:
            for row in range(texts.count):
                work.pair = contest.pair
                work.is_possible = True
                scale = scorer.formula.temperature * scorer.read_nodes(texts.views[row], &reading)
                if not scorer.binary:
                    add_up(&reading)
                if scorer.has_pieces:
                    weigh_pieces(scorer, &reading, scale, &work)
                scorer.weigh(&reading, scale)
                if used + reading.count + MOST_WORDS >= features.shape[0]:
                    with gil:
                        features = np.resize(features, 2 * (used + reading.count + MOST_WORDS))
                        odds = np.resize(odds, features.shape[0])
                memcpy(&features[used], reading.index, reading.count * sizeof(int32_t))
                for i in range(reading.count):
                    set_odds(scorer, reading.index[i], reading.values[i], &work, &odds[used + i])
                count = credit_words(scorer, &reading, &work, new_words, &features[used], &odds[used])
                bias = doubles(scorer.formula.bias) if count else doubles(scorer.formula.empty_bias)
                is_impossible = not work.is_possible or bias[contest.pair.label] == -INFINITY
                is_impossible &= not contest.is_ruled_out
                if is_impossible:
                    memset(&odds[used], 0, count * sizeof(double))
                settle(contest, bias, doubles(scorer.formula.prior), 0, is_impossible)
                lengths[row] = count
                used += count
                contest += 1
    finally:
        close_reading(&reading)
    return lengths.base, features.base[:used], odds.base[:used], new_words
