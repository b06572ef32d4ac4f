# Declares the constants, structs and small functions that the core and the kernels share.
#
# The core checks every size and owns all memory. The kernels check the values that they read, and neither allocate
# nor raise. Both use these terms:
#
#   lane    the place of one double in a SIMD vector
#   panel   PANEL rows that are scored together, one in each lane
#   code    the number of a category within its feature
#   slot    the row of a look-up table that belongs to one code of one feature
#   entry   an index and a value of a row
#   screen  a float32 copy of a model, which decides the labels that are not close

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memset


cdef enum:
    WIDEST = 8  # the lanes of the widest vector, to which buffers and counting tables are padded
    PANEL = 32  # the rows that are scored together
    PANEL_FEATURES = 128  # the features of a panel that are converted and prefetched at once
    PANEL_CLASSES = 4096  # With more classes, a panel's scores would outgrow the L2 cache.
    SEARCHES = 4  # the numbers whose bins are searched for at once, so that none waits for its own last step
    SHORT_LIST = 16  # the codes in one list of `Tables.short_lists`
    CODE_LIMIT = 16  # Small codes are those under this limit.
    CODE_PLANES = CODE_LIMIT // 8 + CODE_LIMIT  # Their records have planes of counters, then one for each code.
    ALL_READ = -1  # A kernel returns this, or else the first row of a block that holds bad input.

cdef enum:  # These are for correction tables, which read each of a feature's codes as a *byte*.
    MOST_TABLES = 1024
    MOST_DEPTH = 7  # the tests of one table, each of which gives one bit of the cell's number
    CELL_UNITS = 1 << 14  # in a log-odds of 1
    MOST_DENSE_INPUTS = 128
    MOST_DISCRIMINANTS = SEARCHES
    MOST_COMBINATIONS = 16
    MOST_DERIVED = MOST_DISCRIMINANTS + MOST_COMBINATIONS  # the codes that follow those of a row's own features
    JUDGES = 4  # the parts of the rows, which take turns to judge a table
    BUCKETS = 9  # into which the search cuts a feature
    TRIALS_AT_ONCE = 3
    FLOAT_LANES = 8

cdef enum Dtype:
    FLOAT64, FLOAT32, INT64, INT32, INT16, INT8, UINT64, UINT32, UINT16, UINT8, BOOL

cdef struct Matrix:
    Py_ssize_t rows, columns
    Dtype dtype
    const char* data
    Py_ssize_t row_step, column_step  # Steps are in bytes. A CSR matrix has no row step.
    # The other fields are for CSR only.
    const void* indptr  # NULL in a dense matrix
    const void* indices
    Py_ssize_t stored
    bint wide_indices

cdef struct Rule:  # A rule says which values a model accepts.
    double low, high
    bint whole
    bint binarize
    double threshold
    bint checked  # If this is false, any value passes, and the kernel guards itself.
    bint linear  # Values are only multiplied and added, so a sparse row's repeated indices need no merging.

cdef enum Family:  # A family is a kind of term; kernels/terms.pxd has the formulas.
    GAUSSIAN, LINEAR, LOOKUP
    MIXED  # any number of blocks of the other families, on a row with missing values
    NETWORK  # look-ups by pairs of features
    GIVEN  # terms that the row brings with it, as a text's are
    UNDO_ZEROS  # the opposite of the Gaussian terms of the zeros that a sparse row's entries replace
    GAUSSIAN_PAIRS, LINEAR_PAIRS  # a screen's terms, for two features at once in float32

# Each array has a value for each feature and then repeats the first features, so that four vectors can span rows.
cdef struct Slots:
    const double* first  # the slot of code 0
    const double* last_code  # A code above this takes the blank slot.
    const double* last_accepted  # A code above this is refused.
    double blank

cdef struct Term:  # A term has a table of a child's codes for each code of a parent.
    int32_t child
    int32_t parent  # The feature past the last stands for no parent, and its code is 0.
    int32_t first, pitch  # the term's first slot, and its number of slots for each code of the parent

cdef struct Search:
    int32_t features[SEARCHES]
    Py_ssize_t pitch  # a power of two
    const double* edges  # (SEARCHES, pitch), each filled up with infinity

cdef struct Network:
    const int32_t* sizes  # These count each feature's codes. A code equal to the size means a missing value.
    Py_ssize_t binned  # The first `binned` features are numbers, each cut into bins at size - 1 edges.
    const Search* searches  # for all of those. The last may have one feature several times.
    # The `shared` terms come first. Then come `groups` groups of `groups` terms, each beginning with its own feature.
    const Term* terms
    Py_ssize_t shared, groups
    double temperature

cdef struct TestedInput:
    Py_ssize_t source, tables  # the place of its code among a row's, and the number of tables that it has bits in
    const uint8_t* bytes  # of each code
    const uint8_t* bits  # (bytes, tables): what a byte flips in the number of each table's cell. Byte 0 flips none.
    const uint8_t* own_bits  # (tables,): all the bits that its tests can set
    const int16_t* numbers  # of those tables. A dense input has all of them in order, padded to a multiple of 64.

cdef struct Discriminants:  # Their bins follow the network's codes, and tests read them alike.
    Py_ssize_t count, features
    const int32_t* summed  # the features
    const int32_t* terms  # (features, 256, MOST_DISCRIMINANTS)
    const double* edges  # (MOST_DISCRIMINANTS, 256), filled up with infinity

cdef struct Combination:  # Its code is the place of a row's key. Then come a code for a new key, and one for unknown.
    int32_t first, second  # two features with categories, or one with whole numbers and -1
    int32_t count, shift
    const int64_t* keys
    const int32_t* slots  # a hash table of places among the keys, with `count` in an empty slot

cdef struct Repairs:  # _plan/repairs.py has the formula.
    Py_ssize_t count
    const int32_t* features
    const double* variances
    const double* offsets  # (count, classes)
    const double* stand_ins  # (count, the discriminants' features, MOST_DISCRIMINANTS)

cdef struct Corrections:
    Discriminants discriminants
    Py_ssize_t combination_count
    const Combination* combinations  # Their codes follow the discriminants'.
    const int32_t* unknown_codes  # for each of a row's codes, the value that the tables never met, or -1
    Py_ssize_t count, depth, tested_inputs, dense_inputs
    const TestedInput* tested  # the dense ones first
    const uint8_t* first_cells  # of a row whose bytes are all 0, padded to a multiple of 64
    const int16_t* cells  # (count, 2^depth, classes), or with one number a cell for two classes. 16 more may be read.
    const float* weights  # (count, 2^depth), of the training rows in each cell
    Repairs repairs

cdef struct GivenTerms:  # From each of the `firsts` on, a row has a feature for each class, which is its term there.
    Py_ssize_t count
    const int32_t* firsts
    const double* weights

cdef struct Tables:
    Family family
    Rule rule
    Py_ssize_t classes, features
    const double* weights  # (features, classes) means or weights, or (slots + 1, classes) ending in a blank row
    const double* scales  # (features, classes), Gaussian only
    const double* centres  # NULL, or offsets to subtract from x, which are already subtracted from the means
    const double* bias
    const double* prior  # the scores of a row that is impossible under every class
    bint has_impossible  # Some linear weight is -inf, so zeros must not be multiplied.
    # A sparse row starts from the score of an all-zero row, and swaps the terms of its non-zeros.
    # A feature whose term at zero is too large to take back exactly is left out of `zero_bias`, and is always scored.
    const double* zero_bias
    const int32_t* always_scored
    Py_ssize_t always_scored_count
    Slots slots  # look-up only
    # A look-up may have its weights again as (features, classes, SHORT_LIST); see kernels/short_lists.pxd.
    const double* short_lists  # NULL if it does not
    const Tables* blocks  # mixed only; any Gaussian ones come last
    Py_ssize_t block_count
    # These two are for a block of a mixed row. Each present value adds its feature's constants to the scores.
    Py_ssize_t first_feature
    const double* constants  # (features, classes), Gaussian and linear only
    const uint8_t* has_zero_term  # NULL, or whether each feature's 0 has just a term, in further rows of `constants`
    Network network  # The sum of each of its groups starts from `zero_bias`.
    const Corrections* corrections  # NULL, or tables that read the network's codes
    GivenTerms given
    const Tables* screen  # NULL, or the same model in float32, which decides most labels of dense rows
    double stretch, slack  # In a screen, a class that scores under stretch * the best - slack has surely lost.

cdef struct Row:
    const double* values
    const int32_t* index  # rows of the table; NULL for 0, 1, 2, ...
    Py_ssize_t length
    const double* start  # the score of each class before the row's terms

cdef enum Mode:
    LABELS, PROBA, LOG_PROBA, JOINT

cdef struct Output:
    Mode mode
    char* data
    Py_ssize_t itemsize
    const char* labels  # NULL asks for the classes' positions, as int32.

cdef enum Statistic:
    SUMS, MOMENTS, CODES, MAXIMA, SMALL_CODES

cdef struct CountJob:
    Statistic statistic
    Rule rule
    const int32_t* labels
    const double* weights  # NULL for all ones
    Py_ssize_t first_class, end_class  # Rows of other classes are left to other threads.
    # A class's record is WIDEST doubles that begin with its total weight, then planes of `pitch` doubles.
    double* records
    Py_ssize_t record_length, pitch
    Slots slots  # codes only
    # Rows take turns among the tables, whose number is a power of two, so that no row waits for the last one's sums.
    Py_ssize_t tables, table_length, first_turn

cdef struct Workspace:
    Py_ssize_t length  # the entries in the longest row or block
    double* values
    double* temporary
    int32_t* index  # For dense rows, this has as many bytes as `values`.
    double* scores
    double* start
    double* panel

cdef struct HeldOutTexts:
    Py_ssize_t rows, classes
    const double* table  # (features, classes)
    const int64_t* bounds
    const int32_t* index
    const double* values
    const int32_t* labels
    const double* weights
    const double* alphas  # WIDEST smoothing constants
    bint is_complement
    double* out  # (rows, classes, WIDEST), which the caller fills with zeros
    double* scratch  # (classes, WIDEST)

cdef struct Loss:  # Rows come in blocks of WIDEST, which lie along the last axis.
    Py_ssize_t blocks, units, classes
    const double* terms  # (blocks, units, classes, WIDEST)
    const double* labels
    const double* row_weights
    const double* parameters  # a weight for each unit, then a finite offset for each class
    double* sums  # (2 * parameters + 1, WIDEST)
    double* scratch  # (2 * classes, WIDEST)

cdef struct Test:
    int32_t feature
    int32_t shift, threshold  # The answer is (byte - shift) % 256 > threshold, unless the threshold is -1.
    uint8_t answers[256]  # for each byte

cdef struct TestSearch:
    Py_ssize_t all_rows, features, depth
    Py_ssize_t trials  # for each test, a multiple of TRIALS_AT_ONCE
    const uint8_t* codes  # (features, all_rows) bytes
    const int32_t* sizes  # the bytes of each feature, from 2 to 256
    const uint8_t* is_ordered
    const uint8_t* has_gap  # Byte 0 of an ordered feature stands for a missing value.
    Py_ssize_t pair[2]  # features that are tried for every test, or -1
    uint64_t seed
    float penalty
    Py_ssize_t count, pitch  # of the sample
    const int32_t* rows
    const float* slopes  # (count, pitch): the residuals, and in the last float the curvature
    # The rest is scratch.
    float* histograms  # (2^(depth - 1), TRIALS_AT_ONCE, BUCKETS, pitch)
    float* gains  # (BUCKETS, pitch)
    uint32_t* places  # (count,), where each row's cell begins among the histograms' buckets
    int32_t* deck  # (features,)

cdef struct FillJob:
    Py_ssize_t all_rows, depth, pitch
    const uint8_t* codes  # (features, all_rows) bytes
    const int32_t* labels
    const float* weights
    const uint8_t* judges  # the part that each row is in
    uint8_t judge  # of the next table
    const float* one_hot  # a 1 with `pitch` zeros on either side
    float* state  # (all_rows, pitch)
    uint8_t* cells  # of each row in the last table
    const float* factors  # (256, pitch), by which each of those cells changes the state
    const Test* tests  # of the next table
    # For each cell: `pitch` residuals, curvatures and residuals of the judge, then the weight and three spare floats.
    # With two classes each cell has one of each of the four for either label, and the residuals have no sign.
    float* sums

cdef struct Kernels:
    Py_ssize_t (*score)(const Tables*, const Matrix*, const Output*, const Workspace*) noexcept nogil
    void (*score_entries)(const Tables*, const Row*, const Output*, const Workspace*) noexcept nogil
    Py_ssize_t (*count)(const CountJob*, const Matrix*, const Workspace*) noexcept nogil
    void (*sum_logs)(const HeldOutTexts*) noexcept nogil
    void (*take_logs)(double*, Py_ssize_t) noexcept nogil
    void (*take_exps)(double*, Py_ssize_t) noexcept nogil
    void (*add_loss)(const Loss*) noexcept nogil
    void (*choose_tests)(const TestSearch*, Test*) noexcept nogil
    void (*fill_cells)(const FillJob*, Py_ssize_t, Py_ssize_t) noexcept nogil


cdef inline Py_ssize_t block_rows(const Matrix* X) noexcept nogil:
    """Return how many dense rows to convert at once: 16 kB, or whole cache lines of each contiguous column."""
    cdef Py_ssize_t rows = max(1, 2048 // X.columns)
    if is_column_major(X):
        rows = max(rows, min(PANEL, (1 << 17) // X.columns))
    return min(rows, X.rows)


cdef inline bint is_column_major(const Matrix* X) noexcept nogil:
    """Return whether a dense matrix is quicker to read down its columns than along its rows."""
    return X.rows > 1 and (X.columns == 1 or max(X.row_step, -X.row_step) < max(X.column_step, -X.column_step))


cdef inline int32_t slot_of(Term term, int32_t child_code, int32_t parent_code) noexcept nogil:
    """Return the slot that a network's term has for the given codes of its child and its parent."""
    return term.first + parent_code * term.pitch + child_code


cdef inline Py_ssize_t row_start(const Matrix* X, Py_ssize_t row) noexcept nogil:
    """Return the position of a CSR row's first entry."""
    return (<const int64_t*>X.indptr)[row] if X.wide_indices else (<const int32_t*>X.indptr)[row]


cdef inline Py_ssize_t add_up_repeats(
    int32_t* index, double* values, Py_ssize_t n, int32_t* seen, bint is_bool
) noexcept nogil:
    """Merge the entries that share an index into the first of them, and return how many entries are left.

    `seen` is room for a hash table of under 8 slots for each entry. Its address, which is random, keys the hash.
    """
    cdef int bits = 2
    cdef Py_ssize_t kept = 0, i, slot, last_slot
    cdef uint64_t mixed
    while (<Py_ssize_t>1 << bits) < 4 * n:
        bits += 1
    last_slot = (<Py_ssize_t>1 << bits) - 1
    memset(seen, 0, (last_slot + 1) * sizeof(int32_t))
    for i in range(n):
        mixed = (<uint32_t>index[i] + <uint64_t><uintptr_t>seen) * 0x9E3779B97F4A7C15ULL
        slot = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> (64 - bits)
        while seen[slot] and index[seen[slot] - 1] != index[i]:
            slot = (slot + 1) & last_slot
        if not seen[slot]:
            index[kept], values[kept] = index[i], values[i]
            kept += 1
            seen[slot] = <int32_t>kept
        elif not (is_bool and values[seen[slot] - 1] != 0):
            values[seen[slot] - 1] += values[i]
    return kept
