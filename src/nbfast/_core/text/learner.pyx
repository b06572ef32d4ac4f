# A text model that changes in place, at a cost that follows each text's own length.
#
# Each node of its vocabulary is a column. A column that outgrows its cells moves to the end of the arena, with room up
# to the next power of two. What that and unlearning leave behind is counted as waste, and the owner builds the learner
# anew once waste is half of it. Nothing here is safe from threads: the owner holds a lock.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from nbfast._core.text.analyzer cimport Analyzer, Reading, add_up, close_reading, open_reading
from nbfast._core.text.cells cimport Cell, CellStore, doubles
from nbfast._core.text.corrections cimport Corrector
from nbfast._core.text.formula cimport Formula, Method
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.text.tokenizer cimport Text, view_text
from nbfast._core.views cimport require
from nbfast._core.text.vocabulary cimport extended

from nbfast._core.text.cells import CELL

cnp.import_array()


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)


@cython.final
cdef class TextLearner(CellStore):
    """Begins as a copy of a model's vocabulary and cells. `follow` must be called before it learns."""

    cdef Analyzer analyzer
    cdef Formula formula
    cdef readonly Corrector corrector  # None unless the model is the corrected one
    cdef bint is_binary, is_refreshed
    cdef readonly double headroom  # a class's total must stay finite when multiplied by this
    cdef int32_t* uses  # how many n-grams each node is a part of
    cdef cnp.ndarray column_memory, cell_memory
    cdef Py_ssize_t column_room, cell_room, cells_used, packed_cells, live_cells, removed_nodes

    def __init__(self, known, counts, Analyzer analyzer not None, bint is_binary):
        CellStore.__init__(self, known, counts, analyzer.least)
        starts, cells = self.owners[0], self.owners[1]
        self.arguments = None
        self.analyzer, self.is_binary, self.owners = analyzer, is_binary, []
        self.vocabulary, self.column_of_node, self.columns = self.vocabulary.joined([])[0], NULL, 0
        self.vocabulary.keeps_gil = True  # so that a fork never finds it half grown
        self.vocabulary.grow(self.vocabulary.size, self.vocabulary.text_size * 5 // 4)
        self.cells_used = self.packed_cells = self.live_cells = len(cells)
        self.cell_memory = cells.view(np.uint8)
        self.grow_cells(0)
        self.add_columns()
        by_column = self.column_memory.reshape(4, -1).view(np.int32)
        by_column[0, :self.columns][known.is_feature] = starts[:self.features]
        by_column[1, :self.columns][known.is_feature] = np.diff(starts)

    def follow(self, Formula formula not None, Corrector corrector):
        """Keep this formula and this corrector up to date from now on."""
        require(formula.store is self and formula.classes == self.weights.size)
        require(corrector is None or corrector.recent.size == formula.classes)
        self.formula, self.corrector, self.is_refreshed = formula, corrector, False
        self.headroom = 1e15 if corrector is None else 1e250  # the corrected model squares its counts

    def close(self):
        """Let go of the formula, which holds this learner in turn."""
        self.formula = None

    def make_room_for_classes(self, const int32_t[::1] positions not None, Py_ssize_t classes):
        """Give each class a new position, in the same order, among more classes. `follow` must come next."""
        cdef Py_ssize_t column, i
        require(positions.shape[0] == self.weights.size and 0 <= np.min(positions) <= np.max(positions) < classes)
        weights, totals = np.zeros(classes), np.zeros(classes)
        weights[positions], totals[positions] = self.weights, self.totals
        if positions[positions.shape[0] - 1] != positions.shape[0] - 1:
            for column in range(self.columns):
                for i in range(self.starts[column], self.starts[column] + max(0, self.sizes[column])):
                    self.cells[i].label = positions[self.cells[i].label]
        self.weights, self.totals, self.formula = weights, totals, None

    def refresh(self):
        """Bring the formula up to date, before a prediction."""
        require(self.formula is not None)
        if not self.is_refreshed:
            if self.corrector is not None:
                self.corrector.set_theta_in_use(self.formula)
            self.formula.refresh()
            self.is_refreshed = True

    @property
    def size(self):
        """The number of its cells and columns, which is a measure of the work of copying it."""
        return self.live_cells + self.columns

    @property
    def is_wasteful(self):
        """Whether over half of its nodes are gone, or its arena is four times what the cells need."""
        return 2 * self.removed_nodes > self.columns + 1000 or self.cells_used > 4 * self.live_cells + 10_000

    def learn(self, text, int32_t label, double weight):
        """Add one text."""
        cdef Reading reading
        prepared = self.analyzer.prepared(text)  # any Python code runs here, before anything changes
        cdef Py_ssize_t first_new = self.columns, node
        self.check(label, weight)
        open_reading(&reading)
        try:
            self.analyzer.read(view_text(prepared), self.vocabulary, True, False, &reading)
            add_up(&reading)
            self.add_columns()
            self.add_text(
                reading.index, NULL if self.is_binary else reading.values, reading.count, reading.count, label, weight,
                key_of(view_text(text)),
            )
        finally:
            close_reading(&reading)
            self.add_columns()
            for node in range(self.columns - 1, first_new - 1, -1):  # such as tokens too few for an n-gram
                self.remove_if_unused(node)

    def learn_rows(
        self, corpus, list texts not None, const int64_t[::1] lengths not None, const int32_t[::1] labels not None,
        const double[::1] weights not None, const int64_t[::1] rows not None,
    ):
        """Add some rows of a corpus, in the given order. Its columns must be this learner's, and its values all 1."""
        cdef const int64_t[::1] bounds = corpus.bounds
        cdef const int32_t[::1] columns = corpus.columns
        cdef Py_ssize_t row, i
        for row in rows:
            require(0 <= row < min(bounds.shape[0] - 1, len(texts)))
            require(row < min(lengths.shape[0], labels.shape[0], weights.shape[0]))
            require(0 <= bounds[row] <= bounds[row + 1] <= columns.shape[0] and isinstance(texts[row], str))
            for i in range(bounds[row], bounds[row + 1]):
                require(0 <= columns[i] < self.columns)
            self.check(labels[row], weights[row])
            self.add_text(
                &columns[bounds[row]] if bounds[row + 1] > bounds[row] else NULL, NULL, bounds[row + 1] - bounds[row],
                lengths[row], labels[row], weights[row], key_of(view_text(texts[row])),
            )

    def unlearn(self, text, int32_t label, double weight):
        """Take one text back and return True. Return False, changing nothing, if a count would go negative."""
        cdef Reading reading
        cdef Py_ssize_t i
        prepared = self.analyzer.prepared(text)
        self.check(label, weight)
        open_reading(&reading)
        try:
            self.analyzer.read(view_text(prepared), self.vocabulary, False, True, &reading)
            add_up(&reading)
            if self.is_binary:
                for i in range(reading.count):
                    reading.values[i] = 1
            if reading.unknown_count or not self.holds(&reading, label, weight):
                return False
            if self.corrector is not None:
                later = self.corrector.take_back(self.formula, label, weight, key_of(view_text(text)))
                self.take_errors_back(&reading, weight, later)
            self.remove_text(&reading, label, weight)
            return True
        finally:
            close_reading(&reading)

    def export(self):
        """Return which nodes are features, and a packed copy of their starts and cells."""
        sizes = self.column_memory.reshape(4, -1).view(np.int32)[1, :self.columns]
        is_feature = sizes >= 0
        cdef cnp.ndarray result = np.empty(self.live_cells, CELL)
        cdef Cell* out = <Cell*>cnp.PyArray_DATA(result)
        cdef Py_ssize_t column
        for column in range(self.columns):
            if self.sizes[column] > 0:
                memcpy(out, self.cells + self.starts[column], self.sizes[column] * sizeof(Cell))
                out += self.sizes[column]
        return is_feature, np.append(0, sizes[is_feature].cumsum()).astype(np.uint32), result

    cdef int check(self, int32_t label, double weight) except -1:
        """Raise unless a text with this label and weight can be counted."""
        require(self.formula is not None and 0 <= label < self.formula.classes and weight > 0)
        if not isfinite((doubles(self.totals)[label] + doubles(self.weights)[label] + weight) * self.headroom):
            raise ValueError("The values or weights are too large: their statistics overflow float64. Scale them down.")
        return 0

    cdef int add_columns(self) except -1:
        """Give each new node of the vocabulary a column, which is no feature yet."""
        cdef Py_ssize_t node
        cdef cnp.ndarray larger
        if self.vocabulary.size > self.column_room or not self.column_room:
            room = self.vocabulary.size + self.vocabulary.size // 2 + 64
            larger = np.empty((4, 4 * room), np.uint8)  # starts, sizes, uses and is_long
            if self.columns:
                larger[:, :4 * self.columns] = self.column_memory[:, :4 * self.columns]
            self.column_memory, self.column_room = larger, room
            self.starts = <uint32_t*>cnp.PyArray_DATA(larger)
            self.sizes = <int32_t*>self.starts + self.column_room
            self.uses = self.sizes + self.column_room
            self.is_long = <uint8_t*>(self.uses + self.column_room)
        for node in range(self.columns, self.vocabulary.size):
            self.starts[node], self.sizes[node], self.uses[node] = 0, -1, 0
            self.is_long[node] = self.vocabulary.token_counts[node] > self.analyzer.least
            if self.vocabulary.token_counts[node] > 1:
                self.uses[self.vocabulary.nodes[node].first] += 1
                self.uses[self.vocabulary.nodes[node].second] += 1
        self.columns = self.vocabulary.size
        return 0

    cdef int grow_cells(self, Py_ssize_t more) except -1:
        """Move the cells to an arena with room for so many more, and for half as many again."""
        cdef Py_ssize_t needed = self.cells_used + more
        if needed > INT32_MAX:
            raise ValueError("The texts have more than 2,147,483,647 pairs of a feature and a class.")
        cdef Py_ssize_t room = min(needed + needed // 2 + 64, INT32_MAX)
        self.cell_memory = extended(self.cell_memory, self.cells_used * sizeof(Cell), room * sizeof(Cell))
        self.cells, self.cell_room = <Cell*>cnp.PyArray_DATA(self.cell_memory), room
        return 0

    cdef int add_text(
        self, const int32_t* columns, const double* values, Py_ssize_t n, Py_ssize_t length, int32_t label,
        double weight, uint64_t key,
    ) except -1:
        """Count a text's distinct features. Without `values`, each counts once."""
        cdef Py_ssize_t most_new_cells = 0, i
        cdef double count, total = 0
        for i in range(n):
            prefetch(self.sizes + columns[i])
            prefetch(self.starts + columns[i])
            prefetch(self.is_long + columns[i])
        for i in range(n):
            prefetch(self.cells + self.starts[columns[i]])
            most_new_cells += 2 * self.sizes[columns[i]] + 3
        if self.cells_used + most_new_cells > self.cell_room:
            self.grow_cells(most_new_cells)
        if self.corrector is not None:
            self.corrector.study(self.formula, columns, n, length, label, weight, key)
        for i in range(n):
            count = weight * values[i] if values else weight
            self.cell_for(columns[i], label).count += count
            self.add_errors(columns[i], 1)
            total += count
        doubles(self.weights)[label] += weight
        doubles(self.totals)[label] += total
        self.is_refreshed = False
        return 0

    cdef inline Py_ssize_t place_of(self, Py_ssize_t column, int32_t label) noexcept:
        """Return how many of a column's cells belong to earlier classes."""
        cdef const Cell* cells = self.cells + self.starts[column]
        cdef Py_ssize_t place = 0, j
        for j in range(self.sizes[column]):
            place += cells[j].label < label
        return place

    cdef inline Cell* find_cell(self, Py_ssize_t column, int32_t label) noexcept:
        """Return a column's cell for a class, or NULL."""
        cdef Py_ssize_t place = self.place_of(column, label)
        cdef Cell* cell = self.cells + self.starts[column] + place
        return cell if place < self.sizes[column] and cell.label == label else NULL

    cdef inline Cell* cell_for(self, Py_ssize_t column, int32_t label) noexcept:
        """Return a column's cell for a class, and make it if there is none. The arena must have room."""
        cdef Py_ssize_t size = max(0, self.sizes[column]), place = self.place_of(column, label), room = 1
        cdef Cell* cells = self.cells + self.starts[column]
        if place < size and cells[place].label == label:
            return cells + place
        if self.starts[column] < self.packed_cells or not size & (size - 1):  # it is full
            while room <= size:
                room *= 2
            memcpy(self.cells + self.cells_used, cells, size * sizeof(Cell))
            cells, self.starts[column] = self.cells + self.cells_used, <uint32_t>self.cells_used
            self.cells_used += room
        memmove(cells + place + 1, cells + place, (size - place) * sizeof(Cell))
        cells[place] = Cell(count=0, error=0, label=label)
        self.features += self.sizes[column] < 0
        self.sizes[column], self.live_cells = <int32_t>size + 1, self.live_cells + 1
        return cells + place

    cdef inline void add_errors(self, Py_ssize_t column, double share) noexcept:
        """Add a share of the corrector's errors to each of a column's cells."""
        if self.corrector is None:
            return
        cdef const double* errors = doubles(self.corrector.errors)
        cdef Cell* cells = self.cells + self.starts[column]
        cdef Py_ssize_t j
        for j in range(self.sizes[column]):
            cells[j].error += <float>(share * errors[cells[j].label])

    cdef int take_errors_back(self, const Reading* reading, double weight, double later) except -1:
        """Take a text's errors out of its features' cells, as far as `later` texts have not yet made up for them.

        Each later text with the same feature was scored under those errors, and has pushed against them. Taking them
        all back would leave the push.
        """
        cdef double unit = self.corrector.unit, others
        cdef double push = 10 * (later * unit / self.weights.sum()) ** 3  # next to none for a recent text
        cdef Py_ssize_t column, i, j
        for i in range(reading.count):
            column, others = reading.index[i], -weight
            for j in range(self.sizes[column]):
                others += self.cells[self.starts[column] + j].count
            self.add_errors(column, 1 / (1 + push * max(others / unit, 0.0)))
        return 0

    cdef bint holds(self, const Reading* reading, int32_t label, double weight) noexcept:
        """Return whether a class's counts include those of a text."""
        cdef const Cell* cell
        cdef Py_ssize_t i
        for i in range(reading.count):
            cell = self.find_cell(reading.index[i], label)
            if not cell or not covers(cell.count, weight * reading.values[i]):
                return False
        if self.formula.method == Method.BERNOULLI and not self.holds_absences(reading, label, weight):
            return False
        return covers(doubles(self.weights)[label], weight)

    cdef bint holds_absences(self, const Reading* reading, int32_t label, double weight) noexcept:
        """Return whether a class has been without each feature that a text lacks for at least the text's weight."""
        cdef double most = doubles(self.weights)[label] - weight + residue(weight)
        cdef const Cell* cell
        cdef Py_ssize_t too_common = 0, column, i
        for column in range(self.columns):
            cell = self.find_cell(column, label)
            too_common += cell != NULL and cell.count > most
        for i in range(reading.count):
            too_common -= self.find_cell(reading.index[i], label).count > most
        return too_common == 0

    cdef void remove_text(self, const Reading* reading, int32_t label, double weight) noexcept:
        """Subtract a text that `holds` has accepted, with the cells and features that only it had."""
        cdef double* class_weight = doubles(self.weights) + label
        cdef double* class_total = doubles(self.totals) + label
        cdef Py_ssize_t column, after, i
        cdef double count
        cdef Cell* cell
        for i in range(reading.count):
            column, count = reading.index[i], weight * reading.values[i]
            cell = self.find_cell(column, label)
            cell.count = less(cell.count, count)
            class_total[0] = max(class_total[0] - count, 0.0)
            if not cell.count:
                after = self.cells + self.starts[column] + self.sizes[column] - cell - 1
                memmove(cell, cell + 1, after * sizeof(Cell))
                self.sizes[column], self.live_cells = self.sizes[column] - 1, self.live_cells - 1
            if self.sizes[column] == 0:
                self.sizes[column], self.features = -1, self.features - 1
        for i in range(reading.count):
            self.remove_if_unused(reading.index[i])
        class_weight[0] = less(class_weight[0], weight)
        class_total[0] = class_total[0] if less(class_total[0] + weight, weight) else 0
        self.is_refreshed = False

    cdef void remove_if_unused(self, Py_ssize_t node) noexcept:
        """Erase a node that is neither a feature nor a part of one, and then any parts that only it needed."""
        if self.sizes[node] >= 0 or self.uses[node] != 0:
            return
        cdef Py_ssize_t prefix = self.vocabulary.nodes[node].first, token = self.vocabulary.nodes[node].second
        self.vocabulary.erase(node)
        self.uses[node], self.removed_nodes = -1, self.removed_nodes + 1
        if self.vocabulary.token_counts[node] > 1:
            self.uses[prefix] -= 1
            self.uses[token] -= 1
            self.remove_if_unused(prefix)
            self.remove_if_unused(token)


cdef uint64_t key_of(Text text) noexcept:
    """Return a hash of a text that is the same in every process, and is never 0."""
    cdef const char* data = <const char*>text.data
    cdef Py_ssize_t size = text.length * text.kind, at = 0
    cdef uint64_t mixed = size, word
    while at < size:
        word = 0
        memcpy(&word, data + at, min(8, size - at))
        mixed = (mixed ^ word) * 0x9E3779B97F4A7C15ULL
        mixed, at = mixed ^ mixed >> 32, at + 8
    return mixed | 1
