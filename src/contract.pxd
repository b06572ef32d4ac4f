# What the core and the kernels share. The core checks every size and owns all memory;
# the kernels check the values that they read, and neither allocate nor raise.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memset


cdef enum:
    WIDEST = 8  # lanes of the widest vector: buffers and counting tables are padded to it
    PANEL = 32  # rows scored together
    PANEL_FEATURES = 128  # features of a panel that are converted and prefetched at once
    PANEL_CLASSES = 4096  # with more classes a panel's scores would outgrow the second cache
    PICKED = 16  # codes in one list of `Tables.picks`
    CODE_LIMIT = 16  # of small codes
    CODE_PLANES = CODE_LIMIT // 8 + CODE_LIMIT  # of their records: the counters, then one for each code
    ALL_READ = -1  # a kernel's result; any other is the first row of a block that holds bad input

cdef enum Dtype:
    FLOAT64, FLOAT32, INT64, INT32, INT16, INT8, UINT64, UINT32, UINT16, UINT8, BOOL

cdef struct Matrix:
    Py_ssize_t rows, columns
    Dtype dtype
    const char* data
    Py_ssize_t row_step, column_step  # in bytes; a CSR matrix has no row step
    # CSR only
    const void* indptr  # NULL in a dense matrix
    const void* indices
    Py_ssize_t stored
    bint wide_indices

cdef struct Rule:  # the values that a model accepts
    double low, high
    bint whole
    bint binarize
    double threshold
    bint checked  # if not, any value passes, and the kernel guards itself
    bint linear  # the values only multiply and add up, so a sparse row's repeats may stay apart

cdef enum Family:
    GAUSSIAN, LINEAR, LOOKUP
    MIXED  # all three, on a row with missing values
    NETWORK  # look-ups by pairs of features
    UNDO_ZEROS  # takes back the Gaussian terms of zeros that a sparse row replaces
    GAUSSIAN_PAIRS, LINEAR_PAIRS  # a screen's terms, for two features at once in float32

cdef struct Slots:  # arrays by feature, which go on with the first features again so that a vector can span two rows
    const double* first
    const double* last_code  # a code above this takes the blank slot
    const double* last_accepted  # a code above this is refused
    double blank

cdef struct Term:  # a table of a child's codes for each code of a parent
    int32_t child
    int32_t parent  # the feature past the last stands for none, and its code is 0
    int32_t first, pitch  # slots

cdef struct Network:
    const int32_t* sizes  # of each feature; the code equal to it is missing
    Py_ssize_t binned  # so many features come first, and are cut at their size - 1 edges
    const double* edges
    const Term* terms  # `shared` of them, then `groups` groups of as many, each beginning with its own feature
    Py_ssize_t shared, groups
    double temperature

cdef struct Tables:
    Family family
    Rule rule
    Py_ssize_t classes, features
    const double* weights  # (features, classes) means or weights, or (slots + 1, classes) ending in a blank row
    const double* scales  # (features, classes), Gaussian only
    const double* centres  # NULL, or taken from x first, as they were from the means
    const double* bias
    const double* prior  # the scores of a row that is impossible under every class
    bint has_impossible  # some linear weight is -inf, so zeros must not be multiplied
    # A sparse row starts from the score of an all-zero row, and swaps the terms of its non-zeros.
    # Pinned features, whose term at zero is too large to take back exactly, are left out of it and always scored.
    const double* zero_bias
    const int32_t* pinned
    Py_ssize_t pinned_count
    Slots slots  # look-up and mixed only
    const double* picks  # NULL, or a look-up's weights again as (features, classes, PICKED); see pick.pxi
    # A mixed row is Gaussian, Poisson and categorical features, in that order. Its table has their means, their
    # log rates, and then slots. The one slot of a numeric feature holds the part of its term that is free of x.
    Py_ssize_t gaussians, numbers
    Network network  # whose groups start from `zero_bias`
    const Tables* screen  # NULL, or the same model in float32, which decides most labels of dense rows
    double stretch, slack  # of a screen: a class whose score is under stretch * the best - slack has surely lost

cdef struct Row:
    const double* values
    const int32_t* index  # rows of the table; NULL for 0, 1, 2, ...
    Py_ssize_t length
    const double* start

cdef enum Mode:
    LABELS, PROBA, LOG_PROBA, JOINT

cdef struct Output:
    Mode mode
    char* data
    Py_ssize_t itemsize
    const char* labels  # NULL asks for the classes' positions, as int32

cdef enum Statistic:
    SUMS, MOMENTS, CODES, MAXIMA, SMALL_CODES

cdef struct Tally:
    Statistic statistic
    Rule rule
    const int32_t* labels
    const double* weights  # NULL for all ones
    Py_ssize_t first_class, end_class  # rows of other classes are left to other threads
    # A class's record is WIDEST doubles that begin with its total weight, then planes of `pitch` doubles.
    double* records
    Py_ssize_t record_length, pitch
    Slots slots  # codes only
    # Rows take turns among a power of two of tables, so that one need not wait for the sums of the row before.
    Py_ssize_t tables, table_length, first_turn

cdef struct Workspace:
    Py_ssize_t length  # entries in the longest row or block
    double* values
    double* spare
    int32_t* index  # as long in bytes as `values`, for dense rows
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
    const double* alphas  # WIDEST of them
    bint is_complement
    double* out  # zeros at first
    double* scratch  # (classes, WIDEST)

cdef struct Loss:  # rows come in blocks of WIDEST, which lie along the last axis
    Py_ssize_t blocks, units, classes
    const double* terms  # (blocks, units, classes, WIDEST)
    const double* labels
    const double* row_weights
    const double* parameters  # a weight for each unit, then a finite offset for each class
    double* sums  # (2 * parameters + 1, WIDEST)
    double* scratch  # (2 * classes, WIDEST)

cdef struct Kernels:
    Py_ssize_t (*score)(const Tables*, const Matrix*, const Output*, const Workspace*) noexcept nogil
    void (*score_entries)(const Tables*, const Row*, const Output*, const Workspace*) noexcept nogil
    Py_ssize_t (*count)(const Tally*, const Matrix*, const Workspace*) noexcept nogil
    void (*sum_logs)(const HeldOutTexts*) noexcept nogil
    void (*add_loss)(const Loss*) noexcept nogil


cdef inline Py_ssize_t block_rows(const Matrix* X) noexcept nogil:
    """Dense rows to convert at once: 16 kB, or whole cache lines of each column where columns are contiguous."""
    cdef Py_ssize_t rows = max(1, 2048 // X.columns)
    if is_column_major(X):
        rows = max(rows, min(PANEL, (1 << 17) // X.columns))
    return min(rows, X.rows)


cdef inline bint is_column_major(const Matrix* X) noexcept nogil:
    return X.rows > 1 and (X.columns == 1 or max(X.row_step, -X.row_step) < max(X.column_step, -X.column_step))


cdef inline int32_t slot_of(Term term, int32_t child_code, int32_t parent_code) noexcept nogil:
    return term.first + parent_code * term.pitch + child_code


cdef inline Py_ssize_t row_start(const Matrix* X, Py_ssize_t row) noexcept nogil:
    return (<const int64_t*>X.indptr)[row] if X.wide_indices else (<const int32_t*>X.indptr)[row]


cdef inline Py_ssize_t add_up_repeats(
    int32_t* index, double* values, Py_ssize_t n, int32_t* seen, bint is_bool
) noexcept nogil:
    """Keep the first entry of each index, with the sum of its values. Returns how many are left.

    `seen` is room for a hash table of under 8 slots an entry. Its random address keys the hash.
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
