# Chooses the yes/no tests of one correction table, greedily, on a sample of rows. See _auto/boosting/rounds.py.
#
# A *trial* is one feature with its bytes put in an order and cut into a few *buckets*. Its histogram has the sum of the
# rows' slopes for each cell so far and each bucket, and its best cut between two buckets is a candidate for the test.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from contract cimport BUCKETS, FLOAT_LANES, TRIALS_AT_ONCE, Test, TestSearch
from floats cimport add_row

# This file uses nothing from other .pxi files.

cdef enum:
    SEARCH_ROWS = 256

cdef struct Trial:
    Py_ssize_t feature, cuts
    bint is_ordered, gap_is_last
    uint8_t buckets[256]  # of each byte


cdef inline Py_ssize_t draw(uint64_t* state, Py_ssize_t limit) noexcept nogil:
    """Return a random whole number under a limit, by SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ state[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return <Py_ssize_t>((bits >> 32) * <uint64_t>limit >> 32)


cdef void plan_trial(const TestSearch* search, Py_ssize_t feature, uint64_t* random, Trial* trial) noexcept nogil:
    """Shuffle a feature's bytes unless they are ordered, and cut at random in each of a few even stretches."""
    cdef Py_ssize_t size = search.sizes[feature], begin = 0, end, i, other
    cdef uint8_t by_place[256]
    cdef uint8_t order[256]
    trial.feature, trial.cuts, trial.is_ordered = feature, min(size, BUCKETS) - 1, search.is_ordered[feature]
    trial.gap_is_last = trial.is_ordered and search.has_gap[feature] and draw(random, 2)
    for i in range(trial.cuts):
        end = (size - 1) * i // trial.cuts
        end += 1 + draw(random, (size - 1) * (i + 1) // trial.cuts - end)
        memset(by_place + begin, <int>i, end - begin)
        begin = end
    memset(by_place + begin, <int>trial.cuts, 256 - begin)
    if trial.is_ordered:  # the gap is byte 0
        trial.buckets[0] = by_place[255]
        memcpy(trial.buckets + trial.gap_is_last, by_place, 256 - trial.gap_is_last)
        return
    for i in range(size):
        other = draw(random, i + 1)
        order[i] = <uint8_t>i
        order[i], order[other] = order[other], order[i]
    memset(trial.buckets, 0, 256)
    for i in range(size):
        trial.buckets[order[i]] = by_place[i]


cdef inline void fill_histograms(
    const TestSearch* search, const Trial* trials, Py_ssize_t cells, Py_ssize_t pitch, int lanes
) noexcept nogil:
    """Fill (cells, TRIALS_AT_ONCE, BUCKETS, pitch). The trials take turns, so that none waits for its last sum."""
    cdef const uint8_t* columns[TRIALS_AT_ONCE]
    cdef const int32_t* rows = search.rows
    cdef const uint32_t* places = search.places
    cdef const float* slopes = search.slopes
    cdef float* histograms = search.histograms
    cdef uint32_t targets[SEARCH_ROWS][TRIALS_AT_ONCE]
    cdef uint32_t own[TRIALS_AT_ONCE]
    cdef Py_ssize_t first = 0, count, i, t
    for t in range(TRIALS_AT_ONCE):
        columns[t] = search.codes + trials[t].feature * search.all_rows
    memset(histograms, 0, cells * TRIALS_AT_ONCE * BUCKETS * pitch * sizeof(float))
    while first < search.count:
        count = min(SEARCH_ROWS, search.count - first)
        # The addresses come first, as some CPUs let no load pass a store whose address is still unknown.
        for i in range(count):
            for t in range(TRIALS_AT_ONCE):
                targets[i][t] = places[first + i] + t * BUCKETS + trials[t].buckets[columns[t][rows[first + i]]]
        for i in range(count):
            for t in range(TRIALS_AT_ONCE):
                own[t] = targets[i][t]
            for t in range(TRIALS_AT_ONCE):
                add_row(histograms + own[t] * pitch, slopes + (first + i) * pitch, pitch, lanes)
        first += count


cdef inline Py_ssize_t best_cut(
    const TestSearch* search, float* histogram, Py_ssize_t cuts, Py_ssize_t cells, Py_ssize_t pitch, int lanes,
    double* best_gain,
) noexcept nogil:
    """Return the last bucket before a trial's best cut if that raises `best_gain`, and otherwise -1."""
    cdef float* gains = search.gains  # (cuts, pitch). The curvature is each row's last float
    cdef float terms[FLOAT_LANES]
    cdef float penalty = search.penalty, low_share, high_share, high
    cdef const float* whole
    cdef const float* low
    cdef Py_ssize_t best = -1, _, cut, run, i
    cdef double gain
    memset(gains, 0, cuts * pitch * sizeof(float))
    for _ in range(cells):
        for cut in range(cuts):
            add_row(histogram + (cut + 1) * pitch, histogram + cut * pitch, pitch, lanes)
        whole = histogram + cuts * pitch
        for cut in range(cuts if whole[pitch - 1] else 0):
            low = histogram + cut * pitch
            low_share = <float>1 / (low[pitch - 1] + penalty)
            high_share = <float>1 / (whole[pitch - 1] - low[pitch - 1] + penalty)
            for run in range(pitch // lanes):
                for i in range(lanes):
                    high = whole[run * lanes + i] - low[run * lanes + i]
                    terms[i] = low[run * lanes + i] * low[run * lanes + i] * low_share + high * high * high_share
                add_row(gains + cut * pitch + run * lanes, terms, lanes, lanes)
        histogram += TRIALS_AT_ONCE * BUCKETS * pitch
    for cut in range(cuts):
        gain = 0
        for i in range(pitch - 1):
            gain += gains[cut * pitch + i]
        if gain > best_gain[0]:
            best, best_gain[0] = cut, gain
    return best


cdef void set_test(const Trial* trial, Py_ssize_t cut, Test* test) noexcept nogil:
    """Make the test that says yes to the bytes in the buckets after a cut."""
    cdef Py_ssize_t noes = 0, i
    for i in range(256):
        test.answers[i] = trial.buckets[i] > cut
        noes += trial.buckets[i] <= cut
    test.feature, test.shift = <int32_t>trial.feature, trial.gap_is_last
    test.threshold = <int32_t>noes - 1 if trial.is_ordered else -1


cdef inline void try_features(
    const TestSearch* search, const Trial* trials, Py_ssize_t cells, Py_ssize_t pitch, int lanes, double* best_gain,
    Test* test,
) noexcept nogil:
    """Set `test` to the best cut of a few trials, if that raises `best_gain`."""
    cdef Py_ssize_t t, cut
    fill_histograms(search, trials, cells, pitch, lanes)
    for t in range(TRIALS_AT_ONCE):
        cut = best_cut(search, search.histograms + t * BUCKETS * pitch, trials[t].cuts, cells, pitch, lanes, best_gain)
        if cut >= 0:
            set_test(trials + t, cut, test)


cdef void choose_test(const TestSearch* search, Py_ssize_t level, uint64_t* random, Test* test) noexcept nogil:
    """Choose the test of one level, among random features and the search's pair."""
    cdef Trial trials[TRIALS_AT_ONCE]
    cdef double best_gain = -1
    cdef Py_ssize_t cells = 1 << level, tried, place, other
    cdef int32_t* deck = search.deck
    for tried in range(search.trials):
        place = tried % search.features
        other = place + draw(random, search.features - place)
        if search.sizes[deck[other]] == 2:  # A flag has one cut to try, and one-hot columns would crowd out the rest.
            other = place + draw(random, search.features - place)
        deck[place], deck[other] = deck[other], deck[place]
        other = search.pair[tried] if tried < 2 and search.pair[0] >= 0 else deck[place]
        plan_trial(search, other, random, trials + tried % TRIALS_AT_ONCE)
        if tried % TRIALS_AT_ONCE < TRIALS_AT_ONCE - 1:
            continue
        if search.pitch == 2:
            try_features(search, trials, cells, 2, 2, &best_gain, test)
        elif search.pitch == 4:
            try_features(search, trials, cells, 4, 4, &best_gain, test)
        elif search.pitch == FLOAT_LANES:
            try_features(search, trials, cells, FLOAT_LANES, FLOAT_LANES, &best_gain, test)
        else:
            try_features(search, trials, cells, search.pitch, FLOAT_LANES, &best_gain, test)


cdef void choose_tests(const TestSearch* search, Test* tests) noexcept nogil:
    """Choose a table's tests. If the search has a pair, the first test is given."""
    cdef uint64_t random = search.seed
    cdef const int32_t* rows = search.rows
    cdef uint32_t* places = search.places
    cdef const uint8_t* column
    cdef const uint8_t* answers
    cdef uint32_t step
    cdef Py_ssize_t level, i
    for i in range(search.features):
        search.deck[i] = <int32_t>i
    memset(places, 0, search.count * sizeof(uint32_t))
    for level in range(search.depth):
        if level or search.pair[0] < 0:
            choose_test(search, level, &random, tests + level)
        column, answers = search.codes + tests[level].feature * search.all_rows, tests[level].answers
        step = TRIALS_AT_ONCE * BUCKETS << level
        for i in range(search.count if level + 1 < search.depth else 0):
            places[i] += answers[column[rows[i]]] * step
