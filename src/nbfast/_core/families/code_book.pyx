# The categories of a live column, which come and go, and the rule that joins those that differ only by case.

import numpy as np

cimport cython
from libc.math cimport log, sqrt

from nbfast._core.families.code_table cimport CodeTable
from nbfast._core.views cimport require

cdef double FEWEST_ROWS = 3  # a spelling with less weight is a slip, whatever its labels
cdef double Z_SCORE = 2.58  # chance alone parts two spellings once in 200 times


@cython.final
cdef class Category:
    """A value with its loose spelling, and its caseless text if it is a string."""

    def __cinit__(self, value, spelling, caseless):
        self.value = value
        self.spelling = spelling
        self.caseless = caseless


@cython.final
cdef class CodeBook:
    """Gives each category a code, and uses those of dropped ones again."""

    def __cinit__(self, categories):
        cdef Category category
        self.codes = {}
        self.by_spelling = {}
        self.by_case = {}
        self.categories = []
        self.free_codes = []
        for category in categories:
            require(category is not None)
            self.enter(category)

    @property
    def are_all_words(self):
        """Whether there are categories, and each one's loose spelling is a string."""
        return bool(self.codes) and not self.others_than_words

    def code_by_spelling(self, spelling):
        """Return the code of the only category with a loose spelling, where joined twins are one, or else None."""
        found = {(<Category>category).joined for category in self.by_spelling.get(spelling, ())}
        return found.pop() if len(found) == 1 else None

    @cython.boundscheck(True)
    def value(self, Py_ssize_t code):
        """Return the value that stands for a code."""
        return (<Category?>self.categories[(<Category?>self.categories[code]).joined]).value

    cdef Py_ssize_t next_code(self) noexcept:
        """Return the code that the next category will get."""
        return self.free_codes[len(self.free_codes) - 1] if self.free_codes else len(self.categories)

    cdef int enter(self, Category category) except -1:
        """Give a category the next code. If memory runs out halfway, `drop` takes it out again."""
        cdef Category twin
        category.code = category.joined = self.next_code()
        if self.free_codes:
            self.categories[self.free_codes.pop()] = category
        else:
            self.categories.append(category)
        self.others_than_words += not isinstance(category.spelling, str)
        self.by_spelling.setdefault(category.spelling, []).append(category)
        if category.caseless is not None:
            twins = self.by_case.setdefault(category.caseless, [])
            twins.insert(sum([twin.value < category.value for twin in twins]), category)
            if len(twins) > 1:
                for twin in twins:
                    twin.twins = twins
        self.codes[category.value] = category.code
        return 0

    cdef int drop(self, Category category) except -1:
        """Forget a category, if it is there."""
        if category.code >= len(self.categories) or self.categories[category.code] is not category:
            return 0
        self.free_codes.append(category.code)
        self.categories[category.code] = None
        self.codes.pop(category.value, None)
        self.others_than_words -= not isinstance(category.spelling, str)
        remove_from_group(self.by_spelling, category.spelling, category)
        remove_from_group(self.by_case, category.caseless, category)
        return 0


cdef int remove_from_group(dict groups, key, Category category) except -1:
    """Take a category out of the list under a key, and drop the list if that was the last."""
    group = groups.get(key, [])
    if category in group:
        group.remove(category)
    if len(group) == 1 and (<Category>group[0]).twins is group:
        (<Category>group[0]).twins = None
    if not group:
        groups.pop(key, None)
    return 0


def join_twins(counts):
    """Return, for each of some spellings, the one that stands for it. `counts` is (spellings, classes)."""
    cdef CodeTable table = CodeTable(np.ascontiguousarray(counts, np.float64), [len(counts)])
    cdef list twins = [Category(None, None, None) for _ in range(len(counts))]
    cdef Py_ssize_t code
    for code in range(len(twins)):
        (<Category>twins[code]).code = code
    join(twins, table, 0)
    return [(<Category>twin).joined for twin in twins]


cdef Py_ssize_t count_unjoined(list twins, CodeTable table, Py_ssize_t column) noexcept:
    """Return how many of some twins have a count, and stand for themselves."""
    cdef Py_ssize_t unjoined = 0, i
    cdef Category twin
    for i in range(len(twins)):
        twin = <Category>twins[i]
        unjoined += twin.joined == twin.code and table.total(column, twin.code) > 0
    return unjoined


cdef bint join(list twins, CodeTable table, Py_ssize_t column) noexcept:
    """Join twins to the commonest, unless their counts show that they mean other things. Return whether any moved."""
    cdef Py_ssize_t commonest = (<Category>twins[0]).code, joined, i
    cdef bint has_moved = False
    cdef Category twin
    for i in range(1, len(twins)):
        twin = <Category>twins[i]
        if table.total(column, twin.code) > table.total(column, commonest):
            commonest = twin.code
    for i in range(len(twins)):
        twin = <Category>twins[i]
        joined = twin.code if twin.code != commonest and differ(table, column, twin.code, commonest) else commonest
        has_moved |= joined != twin.joined
        twin.joined = joined
    return has_moved


cdef bint differ(CodeTable table, Py_ssize_t column, Py_ssize_t rarer, Py_ssize_t commoner) noexcept:
    """Return whether two spellings' counts by class differ by more than chance, by the G-test."""
    cdef double rare_rows = table.total(column, rarer), common_rows = table.total(column, commoner), ours, theirs
    cdef double half_statistic = n_log_n(rare_rows + common_rows) - n_log_n(rare_rows) - n_log_n(common_rows)
    cdef Py_ssize_t freedom = -1, c
    if rare_rows < FEWEST_ROWS:
        return False
    for c in range(table.classes):
        ours = table.count(column, rarer, c)[0]
        theirs = table.count(column, commoner, c)[0]
        half_statistic += n_log_n(ours) + n_log_n(theirs) - n_log_n(ours + theirs)
        freedom += ours + theirs > 0
    if freedom < 1:
        return False
    cdef double spread = 2.0 / (9 * freedom)  # Wilson and Hilferty's approximation of the chi-squared quantile
    cdef double root = 1 - spread + Z_SCORE * sqrt(spread)
    return 2 * half_statistic > freedom * root * root * root


cdef inline double n_log_n(double count) noexcept:
    """Return n log n, with 0 log 0 = 0."""
    return count * log(count) if count else 0
