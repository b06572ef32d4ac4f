# A text model's counts, changed in place at a cost that follows each text's own length.
#
# Each node of its vocabulary is a column. A column that outgrows its cells moves to the end of the arena, with room up
# to the next power of two. What that and unlearning leave behind is counted as waste, and the owner builds the learner
# anew once waste is half of it. Classes are numbered as they come, so a new one moves no cell. Nothing here is safe
# from threads.

from types import SimpleNamespace

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memmove

from nbfast._core.arrays cimport doubles
from nbfast._core.families.arithmetic cimport check_finite
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.families.word_weights cimport Method
from nbfast._core.text.analyzer cimport Analyzer
from nbfast._core.text.cells cimport Cell, CellStore, group_of
from nbfast._core.text.corrections cimport Corrector
from nbfast._core.text.formula cimport Formula
from nbfast._core.text.vocabulary cimport extended
from nbfast._core.views cimport require

from nbfast._core.text.cells import CELL

cnp.import_array()

cdef extern from "bits.h" nogil:
    void prefetch(const void* address)

cdef enum:
    FETCHED_LINES = 4  # of each column's cells


@cython.final
cdef class TextLearner(CellStore):
    """Begins as a copy of a model's vocabulary, cells and any corrections. Each formula that it gets must be on it."""

    def __init__(self, known, counts, corrections, Analyzer analyzer not None, weighting):
        CellStore.__init__(self, known, counts, analyzer.least)
        starts, cells = self.owners[:2]
        self.arguments = self.owners = None
        self.analyzer = analyzer
        self.is_binary = weighting.frequency == "binary"
        self.has_pieces = weighting.has_pieces
        require(self.is_binary or not self.has_pieces)
        self.corrector = None if corrections is None else Corrector(corrections)
        require(corrections is None or self.corrector.recent.size == self.weights.size)
        self.vocabulary = self.vocabulary.joined([])[0]
        self.vocabulary.grow(self.vocabulary.size, self.vocabulary.text_size * 5 // 4)
        self.column_of_node = NULL
        self.columns = 0
        self.cells_used = self.packed_cells = self.live_cells = len(cells)
        self.cell_memory = cells.view(np.uint8)
        self.grow_cells(0)
        self.add_columns()
        self.swept_columns = self.columns
        by_column = self.column_memory.view(np.int32)
        by_column[0, :self.columns][known.is_feature] = starts[:self.features]
        by_column[1, :self.columns][known.is_feature] = np.diff(starts)

    def copy(self):
        """Return a learner that goes on from this one, apart from it."""
        cdef TextLearner copy = TextLearner.__new__(TextLearner)
        self.add_columns()
        copy.analyzer = self.analyzer
        copy.is_binary = self.is_binary
        copy.has_pieces = self.has_pieces
        copy.corrector = None if self.corrector is None else Corrector(SimpleNamespace(**self.corrector.state()))
        copy.vocabulary = self.vocabulary.joined([])[0]
        copy.weights = self.weights.copy()
        copy.totals = self.totals.copy()
        copy.features = self.features
        copy.columns = self.columns
        copy.swept_columns = self.swept_columns
        copy.removed_nodes = self.removed_nodes
        copy.set_column_memory(self.column_memory.copy())
        copy.cells_used = self.cells_used
        copy.packed_cells = self.packed_cells
        copy.live_cells = self.live_cells
        copy.cell_memory = self.cell_memory
        copy.grow_cells(0)
        return copy

    def add_classes(self, Py_ssize_t classes):
        """Make room for so many classes in all, which changes nothing for a formula of fewer."""
        if self.corrector is not None:
            self.corrector.add_classes(max(classes, self.corrector.recent.size))
        self.totals = np.pad(self.totals, (0, max(0, classes - self.totals.size)))
        self.weights = np.pad(self.weights, (0, max(0, classes - self.weights.size)))

    cpdef int refresh(self, Formula formula) except -1:
        """Bring a formula up to date, before a prediction."""
        require(formula is not None and formula.store is self)
        self.add_columns()  # which a child lacks if it was forked while a text was read
        if self.corrector is not None:
            self.corrector.set_theta_in_use(formula)
        return formula.refresh()

    def learn_rows(
        self, Formula formula not None, corpus, const int32_t[::1] labels not None, const double[::1] weights not None,
        const int64_t[::1] rows not None,
    ):
        """Add some rows of a corpus, in the given order. Its columns must be this learner's, and its values all 1."""
        cdef const int64_t[::1] bounds = corpus.bounds, lengths = corpus.lengths
        cdef const int32_t[::1] columns = corpus.columns
        cdef Py_ssize_t row, i
        cdef Example example
        for row in rows:
            require(0 <= row < bounds.shape[0] - 1)
            require(row < min(lengths.shape[0], labels.shape[0], weights.shape[0]))
            require(0 <= bounds[row] <= bounds[row + 1] <= columns.shape[0])
            for i in range(bounds[row], bounds[row + 1]):
                require(0 <= columns[i] < self.columns)
            example.count = bounds[row + 1] - bounds[row]
            example.columns = &columns[bounds[row]] if example.count else NULL
            example.values = NULL
            example.length = lengths[row]
            example.weight = weights[row]
            example.label = labels[row]
            self.reserve(formula, &example, 1)
            self.add(formula, &example)

    def export(self):
        """Return which nodes are features, and a packed copy of their starts and cells."""
        self.add_columns()
        sizes = self.column_memory.view(np.int32)[1, :self.columns]
        is_feature = sizes >= 0
        cdef cnp.ndarray result = np.empty(self.live_cells, CELL)
        cdef Cell* out = <Cell*>cnp.PyArray_DATA(result)
        cdef Py_ssize_t column
        with nogil:
            for column in range(self.columns):
                if self.sizes[column] > 0:
                    memcpy(out, self.cells + self.starts[column], self.sizes[column] * sizeof(Cell))
                    out += self.sizes[column]
        return is_feature, np.append(0, sizes[is_feature].cumsum()).astype(np.uint32), result

    cdef bint is_wasteful(self) noexcept:
        """Return whether over half of its nodes are gone, or its arena is four times what the cells need."""
        return 2 * self.removed_nodes > self.columns + 1000 or self.cells_used > 4 * self.live_cells + 10_000

    cdef int reserve(self, Formula formula, const Example* examples, Py_ssize_t count) except -1:
        """Do all that may fail before some texts are added."""
        cdef double headroom = 1e15 if self.corrector is None else 1e250  # the corrected model squares its counts
        cdef double added = 0, earlier = 0
        cdef const Example* example
        cdef Py_ssize_t i
        require(formula.store is self)
        for i in range(count):
            example = examples + i
            require(0 <= example.label < formula.classes and example.weight > 0)
            earlier = max(earlier, doubles(self.totals)[example.label] + doubles(self.weights)[example.label])
            added += example.weight
        check_finite((earlier + added) * headroom)
        self.add_columns()
        cdef Py_ssize_t more = self.most_new_cells(examples, count, formula.classes)
        if self.cells_used + more > self.cell_room:
            self.grow_cells(more)
        return 0

    cdef Py_ssize_t most_new_cells(self, const Example* examples, Py_ssize_t count, Py_ssize_t classes) except -1:
        """Return how much of the arena some texts may take. For one text, this also fetches what it will need."""
        cdef const int32_t* columns
        cdef const Cell* cells
        cdef Py_ssize_t most = 0, i, j
        if count == 1:
            columns = examples.columns
            for i in range(examples.count):
                prefetch(self.sizes + columns[i])
                prefetch(self.starts + columns[i])
                prefetch(self.groups + columns[i])
            for i in range(examples.count):
                cells = self.cells + self.starts[columns[i]]
                prefetch(cells)
                for j in range(1, FETCHED_LINES):  # a line again for a short column, as a branch would mispredict
                    prefetch(cells + min(4 * j, max(self.sizes[columns[i]], 0)))
                most += 2 * self.sizes[columns[i]] + 3
            return most
        used = [<const int32_t[:examples[i].count]>examples[i].columns for i in range(count) if examples[i].count]
        if not used:
            return 0
        distinct, texts = np.unique(np.concatenate(used), return_counts=True)
        last_sizes = np.minimum(self.column_memory.view(np.int32)[1, distinct] + 1 + texts, classes)
        return 4 * last_sizes.sum()  # a column's last move takes twice its size at most, and the earlier ones as much

    cdef void add(self, Formula formula, const Example* example) noexcept:
        """Count a text for which there is room."""
        cdef Example text = example[0]
        cdef double count, total = 0
        cdef Py_ssize_t i
        if self.corrector is not None:
            self.corrector.study(formula, text.columns, text.count, text.length, text.label, text.weight)
        for i in range(text.count):
            count = count_at(&text, i)
            self.cell_for(text.columns[i], text.label).count += count
            self.add_errors(text.columns[i])
            total += count
        doubles(self.weights)[text.label] += text.weight
        doubles(self.totals)[text.label] += total

    cdef bint holds(self, Formula formula, const Example* example) noexcept:
        """Return whether a class's counts include those of a text."""
        cdef const Cell* cell
        cdef Py_ssize_t i
        for i in range(example.count):
            cell = self.find_cell(example.columns[i], example.label)
            if not cell or not covers(cell.count, count_at(example, i)):
                return False
        if formula.method == Method.BERNOULLI and not self.holds_absences(example):
            return False
        return covers(doubles(self.weights)[example.label], example.weight)

    cdef bint holds_absences(self, const Example* example) noexcept:
        """Return whether a class has been without each feature that a text lacks for at least the text's weight."""
        cdef double most = doubles(self.weights)[example.label] - example.weight + residue(example.weight)
        cdef const Cell* cell
        cdef Py_ssize_t too_common = 0, column, i
        for column in range(self.columns):
            cell = self.find_cell(column, example.label)
            too_common += cell != NULL and cell.count > most
        for i in range(example.count):
            too_common -= self.find_cell(example.columns[i], example.label).count > most
        return too_common == 0

    cdef void take_back(self, Formula formula, const Example* example) noexcept:
        """Subtract a text that `holds` has accepted, with the cells and features that only it had."""
        cdef double* class_weight = doubles(self.weights) + example.label
        cdef double* class_total = doubles(self.totals) + example.label
        cdef Py_ssize_t column, after, i
        cdef Cell* cell
        if self.corrector is not None:
            self.corrector.take_back(formula, example.label, example.weight)
        for i in range(example.count):
            column = example.columns[i]
            cell = self.find_cell(column, example.label)
            if not cell:  # a piece that the text has twice, which `holds` has checked only once
                continue
            cell.count = less(cell.count, count_at(example, i))
            class_total[0] = max(class_total[0] - count_at(example, i), 0.0)
            if not cell.count:
                after = self.cells + self.starts[column] + self.sizes[column] - cell - 1
                memmove(cell, cell + 1, after * sizeof(Cell))
                self.sizes[column] -= 1
                self.live_cells -= 1
            if self.sizes[column] == 0:
                self.sizes[column] = -1
                self.features -= 1
        for i in range(example.count):
            self.remove_if_unused(example.columns[i])
        class_weight[0] = less(class_weight[0], example.weight)
        if not less(class_total[0] + example.weight, example.weight):
            class_total[0] = 0

    cdef int sweep(self) except -1:
        """Erase the nodes that reading has added and nothing has counted, such as tokens too few for an n-gram."""
        cdef Py_ssize_t node
        self.add_columns()
        for node in range(self.columns - 1, self.swept_columns - 1, -1):
            self.remove_if_unused(node)
        self.swept_columns = self.columns
        return 0

    cdef int add_columns(self) except -1:
        """Give each new node of the vocabulary a column, which is no feature yet."""
        cdef Py_ssize_t node
        if self.vocabulary.size > self.column_room or not self.column_room:
            room = self.vocabulary.size + self.vocabulary.size // 2 + 64
            larger = np.empty((4, 4 * room), np.uint8)  # starts, sizes, uses and groups
            if self.columns:
                larger[:, :4 * self.columns] = self.column_memory[:, :4 * self.columns]
            self.set_column_memory(larger)
        for node in range(self.columns, self.vocabulary.size):
            self.starts[node] = 0
            self.sizes[node] = -1
            self.uses[node] = 0
            self.groups[node] = <uint8_t>group_of(self.vocabulary, node, self.analyzer.least)
            if self.vocabulary.token_counts[node] > 1:
                self.uses[self.vocabulary.nodes[node].first] += 1
                self.uses[self.vocabulary.nodes[node].second] += 1
        self.columns = self.vocabulary.size
        return 0

    cdef void set_column_memory(self, cnp.ndarray memory) noexcept:
        """Point the four arrays of the columns into the rows of a block of bytes."""
        self.column_memory = memory
        self.column_room = memory.shape[1] // 4
        self.starts = <uint32_t*>cnp.PyArray_DATA(memory)
        self.sizes = <int32_t*>self.starts + self.column_room
        self.uses = self.sizes + self.column_room
        self.groups = <uint8_t*>(self.uses + self.column_room)

    cdef int grow_cells(self, Py_ssize_t more) except -1:
        """Move the cells to an arena with room for so many more, and for half as many again."""
        cdef Py_ssize_t needed = self.cells_used + more
        if needed > INT32_MAX:
            raise ValueError("The texts have more than 2,147,483,647 pairs of a feature and a class.")
        cdef Py_ssize_t room = min(needed + needed // 2 + 64, INT32_MAX)
        self.cell_memory = extended(self.cell_memory, self.cells_used * sizeof(Cell), room * sizeof(Cell))
        self.cells = <Cell*>cnp.PyArray_DATA(self.cell_memory)
        self.cell_room = room
        return 0

    cdef Py_ssize_t place_of(self, Py_ssize_t column, int32_t label) noexcept:
        """Return how many of a column's cells belong to earlier classes."""
        cdef const Cell* cells = self.cells + self.starts[column]
        cdef Py_ssize_t place = 0, j
        for j in range(self.sizes[column]):
            place += cells[j].label < label
        return place

    cdef Cell* find_cell(self, Py_ssize_t column, int32_t label) noexcept:
        """Return a column's cell for a class, or NULL."""
        cdef Py_ssize_t place = self.place_of(column, label)
        cdef Cell* cell = self.cells + self.starts[column] + place
        return cell if place < self.sizes[column] and cell.label == label else NULL

    cdef Cell* cell_for(self, Py_ssize_t column, int32_t label) noexcept:
        """Return a column's cell for a class, and make it if there is none. The arena must have room."""
        cdef Py_ssize_t size = max(0, self.sizes[column]), place = self.place_of(column, label), room = 1
        cdef Cell* cells = self.cells + self.starts[column]
        if place < size and cells[place].label == label:
            return cells + place
        if self.starts[column] < self.packed_cells or not size & (size - 1):  # it is full
            while room <= size:
                room *= 2
            memcpy(self.cells + self.cells_used, cells, size * sizeof(Cell))
            cells = self.cells + self.cells_used
            self.starts[column] = <uint32_t>self.cells_used
            self.cells_used += room
        memmove(cells + place + 1, cells + place, (size - place) * sizeof(Cell))
        cells[place] = Cell(count=0, error=0, label=label)
        self.features += self.sizes[column] < 0
        self.sizes[column] = <int32_t>size + 1
        self.live_cells += 1
        return cells + place

    cdef void add_errors(self, Py_ssize_t column) noexcept:
        """Add the corrector's errors to each of a column's cells."""
        if self.corrector is None:
            return
        cdef const double* errors = doubles(self.corrector.errors)
        cdef Cell* cells = self.cells + self.starts[column]
        cdef Py_ssize_t j
        for j in range(self.sizes[column]):
            cells[j].error += <float>errors[cells[j].label]

    cdef void remove_if_unused(self, Py_ssize_t node) noexcept:
        """Erase a node that is neither a feature nor a part of one, and then any parts that only it needed."""
        if self.sizes[node] >= 0 or self.uses[node] != 0:
            return
        cdef Py_ssize_t prefix = self.vocabulary.nodes[node].first, token = self.vocabulary.nodes[node].second
        self.vocabulary.erase(node)
        self.uses[node] = -1
        self.removed_nodes += 1
        if self.vocabulary.token_counts[node] > 1:
            self.uses[prefix] -= 1
            self.uses[token] -= 1
            self.remove_if_unused(prefix)
            self.remove_if_unused(token)


cdef inline double count_at(const Example* example, Py_ssize_t entry) noexcept:
    """Return what one of a text's features counts for."""
    return example.weight * example.values[entry] if example.values else example.weight
