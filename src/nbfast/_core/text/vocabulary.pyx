# An exact map from tokens and n-grams to numbers, in the order that they were first met.
#
# Both are nodes. A token is its UTF-8 bytes, and an n-gram is the pair (node of its first n - 1 tokens, last token).
# The hash table holds pairs and short tokens whole, and checks long tokens against their bytes, so no two share a
# node. Its hash is keyed by a secret of the process, so colliding text cannot be prepared. Keys assume little-endian.

import os

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from nbfast._core.views cimport require

cnp.import_array()


cdef enum:
    LONG_COPY = 1 << 20  # bytes that are worth releasing the GIL

PIECE_BYTE = PIECE_MARK
bytes_hash = PyHash_GetFuncDef()
secret[:] = [int.from_bytes(os.urandom(8), "little") | 1 for _ in range(3)]
for _size in range(SHORT + 1):
    byte_masks[_size][1], byte_masks[_size][0] = divmod(256 ** _size - 1, 2 ** 64)


@cython.final
cdef class Vocabulary:
    """Only a `TextLearner` changes one that Python code holds. `text` and `parts` are as `export` returns them.

    Without those it is empty, and has `room` for so many nodes before it must grow.
    """

    def __cinit__(self, const uint8_t[::1] text=None, const int32_t[:, ::1] parts=None, Py_ssize_t room=16):
        cdef Py_ssize_t node, at = 0
        cdef int32_t prefix, second
        cdef const uint8_t[::1] padded_text
        if text is None or parts is None:
            self.grow(max(room, 16), 4 * max(room, 16))
            return
        require(parts.shape[1] == 2)
        self.grow(parts.shape[0], text.shape[0])
        padded_text = np.pad(text, (0, SLACK))
        with nogil:
            for node in range(parts.shape[0]):
                prefix = parts[node, 0]
                second = parts[node, 1]
                if prefix == -1 and 0 <= second <= text.shape[0] - at:
                    self.token(token_key(&padded_text[at], second), &padded_text[at], second, True)
                    at += second
                elif 0 <= prefix < node and 0 <= second < node and self.token_counts[second] == 1:
                    self.pair(prefix, second, True)
                if self.size != node + 1:
                    break
        if self.size != parts.shape[0]:
            raise ValueError(f"Entry {self.size} of the vocabulary is repeated, or points outside it.")
        require(at == text.shape[0])

    cdef int grow(self, Py_ssize_t nodes, Py_ssize_t text_size) except -1:
        """Make room for so many nodes and bytes in all. It stays whole if this fails, or is forked halfway."""
        cdef Py_ssize_t old_slots = self.last_slot + 1 if self.entries else 0
        cdef const Entry* old = self.entries
        if nodes >= INT32_MAX:
            raise ValueError(f"The text has more than {INT32_MAX - 1:,} distinct tokens and n-grams.")
        if text_size >= UINT32_MAX:
            raise ValueError(f"The text's distinct tokens have more than {UINT32_MAX - 1:,} bytes.")
        if text_size + SLACK > self.text_room:
            text_room = min(2 * text_size, <Py_ssize_t>UINT32_MAX - 1) + SLACK
            self.text_memory = extended(self.text_memory, self.text_size, text_room)
            self.text = <uint8_t*>cnp.PyArray_DATA(self.text_memory)
            self.text_room = text_room
        if nodes <= self.room and old:
            return 0
        cdef int bits = 5
        while room_in(bits) <= nodes:
            bits += 1
        cdef Py_ssize_t room = min(room_in(bits), INT32_MAX - 1)
        self.node_memory = extended(self.node_memory, self.size * sizeof(Node), room * sizeof(Node))
        self.nodes = <Node*>cnp.PyArray_DATA(self.node_memory)
        self.count_memory = extended(self.count_memory, self.size, room)
        self.token_counts = <uint8_t*>cnp.PyArray_DATA(self.count_memory)
        cdef cnp.ndarray memory = table_of(bits)
        memory[:] = 0  # written, or each page would fault twice
        cdef Entry* entries = <Entry*>cnp.PyArray_DATA(memory)
        if old_slots * sizeof(Entry) < LONG_COPY:
            move_entries(old, old_slots, entries, bits)
        else:
            with nogil:
                move_entries(old, old_slots, entries, bits)
        self.entry_memory = memory
        self.entries = entries
        self.shift = 64 - bits
        self.last_slot = (1ULL << bits) - 1
        self.room = room
        return 0

    cdef void erase(self, Py_ssize_t node) noexcept:
        """Make a node impossible to find, and wipe a token's bytes. Its number is not used again."""
        cdef Node own = self.nodes[node]
        cdef bint is_token = self.token_counts[node] == 1
        cdef Entry key = token_key(self.text + own.first, own.second) if is_token else pair_key(own.first, own.second)
        cdef uint64_t hole = self.home_of(key), slot
        while self.entries[hole].node != node + 1:
            hole = (hole + 1) & self.last_slot
        slot = (hole + 1) & self.last_slot
        while self.entries[slot].node:  # each later entry moves back, unless that would put it before its home
            if (slot - self.home_of(self.entries[slot])) & self.last_slot >= (slot - hole) & self.last_slot:
                self.entries[hole] = self.entries[slot]
                hole = slot
            slot = (slot + 1) & self.last_slot
        memset(self.entries + hole, 0, sizeof(Entry))
        if is_token:
            memset(self.text + own.first, 0, own.second)

    cdef object match(self, Vocabulary other, bint adds):
        """Return our node for each of the other's, or -1. With `adds`, new ones are added."""
        found = np.full(other.size, -1, np.int32)
        cdef int32_t[::1] ours = found
        cdef Py_ssize_t i, ahead
        cdef Node node
        cdef Entry key
        with nogil:
            for i in range(other.size):
                ahead = min(i + 16, other.size - 1)
                node = other.nodes[ahead]
                if other.token_counts[ahead] > 1:
                    key = pair_key(ours[node.first], ours[node.second])
                else:
                    key = token_key(other.text + node.first, min(node.second, SHORT))
                prefetch(self.entries + self.home_of(key))
                node = other.nodes[i]
                if adds:
                    self.reserve(1, node.second if other.token_counts[i] == 1 else 0)
                if other.token_counts[i] > 1:
                    ours[i] = self.pair(ours[node.first], ours[node.second], adds)
                else:
                    ours[i] = self.token(
                        token_key(other.text + node.first, node.second), other.text + node.first, node.second, adds
                    )
        return found

    def find(self, Vocabulary other not None):
        """Return our node for each of the other's, or -1."""
        return self.match(other, False)

    def joined(self, others):
        """Return a new vocabulary that goes on with the others' nodes, and its node for each of theirs."""
        cdef Vocabulary joined = Vocabulary()
        joined.entry_memory = table_of(64 - self.shift)
        joined.entry_memory[:] = self.entry_memory
        joined.node_memory = self.node_memory.copy()
        joined.text_memory = self.text_memory.copy()
        joined.count_memory = self.count_memory.copy()
        joined.token_counts = <uint8_t*>cnp.PyArray_DATA(joined.count_memory)
        joined.entries = <Entry*>cnp.PyArray_DATA(joined.entry_memory)
        joined.nodes = <Node*>cnp.PyArray_DATA(joined.node_memory)
        joined.text = <uint8_t*>cnp.PyArray_DATA(joined.text_memory)
        joined.size = self.size
        joined.room = self.room
        joined.shift = self.shift
        joined.last_slot = self.last_slot
        joined.text_size = self.text_size
        joined.text_room = self.text_room
        nodes = []
        for other in others:
            require(other is not None)
            nodes.append(joined.match(<Vocabulary?>other, True))
        return joined, nodes

    def __len__(self):
        return self.size

    def orders(self):
        """Return the number of tokens in each node."""
        return self.count_memory[:self.size].copy()

    def pieces(self):
        """Return whether each node is a piece of a word."""
        cdef uint8_t[::1] flags = np.empty(self.size, np.uint8)
        cdef Py_ssize_t node
        with nogil:
            for node in range(flags.shape[0]):
                flags[node] = self.is_piece(node)
        return np.asarray(flags).view(bool)

    def export(self):
        """Return the tokens' bytes in order, and for each node (-1, its number of bytes) or (prefix, last token)."""
        parts = self.node_memory[:self.size * sizeof(Node)].view(np.int32).reshape(-1, 2).copy()
        parts[self.orders() == 1, 0] = -1
        return self.text_memory[:self.text_size].copy(), parts

    def names(self, nodes, str separator not None):
        """Return the text of some nodes, with the separator between an n-gram's tokens."""
        return [self.name(node, separator) for node in nodes]

    cdef str name(self, Py_ssize_t number, str separator):
        """Return the text of one node."""
        require(0 <= number < self.size)
        cdef Node node = self.nodes[number]
        if self.token_counts[number] > 1:
            return f"{self.name(node.first, separator)}{separator}{self.name(node.second, separator)}"
        cdef Py_ssize_t mark = self.is_piece(number)
        return PyUnicode_DecodeUTF8(<char*>self.text + node.first + mark, node.second - mark, "surrogatepass")

    def __reduce__(self):
        return Vocabulary, self.export()


cdef cnp.ndarray table_of(int bits):
    """Return memory for 2^bits entries, which begins on a cache line."""
    cdef cnp.ndarray memory = np.empty((sizeof(Entry) << bits) + 64, np.uint8)
    cdef Py_ssize_t skipped = -<size_t>cnp.PyArray_DATA(memory) & 63
    return memory[skipped:skipped + (sizeof(Entry) << bits)]


cdef inline Py_ssize_t room_in(int bits) noexcept:
    """Return how many nodes a table of 2^bits entries takes. A large one is filled further, to save memory."""
    return (<Py_ssize_t>1 << (bits - 3)) * (4 if bits < 19 else 5)


cdef void move_entries(const Entry* old, Py_ssize_t count, Entry* entries, int bits) noexcept nogil:
    """Put an old table's entries in one of 2^bits. Slots come from a hash's top bits, so this writes in order."""
    cdef Py_ssize_t slot
    cdef uint64_t to
    for slot in range(count):
        if old[slot].node:
            to = home_at(hash_of(old[slot]), 64 - bits)
            while entries[to].node:
                to = (to + 1) & ((1ULL << bits) - 1)
            entries[to] = old[slot]


cdef cnp.ndarray extended(cnp.ndarray memory, Py_ssize_t used, Py_ssize_t size):
    """Return a larger block of memory that begins with the used bytes of the given one."""
    cdef cnp.ndarray larger = np.empty(size, np.uint8)
    if used >= LONG_COPY:
        with nogil:
            memcpy(cnp.PyArray_DATA(larger), cnp.PyArray_DATA(memory), used)
    elif used:
        memcpy(cnp.PyArray_DATA(larger), cnp.PyArray_DATA(memory), used)
    return larger
