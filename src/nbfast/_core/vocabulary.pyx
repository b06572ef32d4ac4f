# An exact map from tokens and n-grams to numbers, in the order that they were first met.
#
# Both are nodes. A token is its UTF-8 bytes, and an n-gram is the pair (node of its first n - 1 tokens, last token).
# The hash table holds pairs and short tokens whole, and checks long tokens against their bytes, so no two share a
# node. Its hash is keyed by a secret of the process, so colliding text cannot be prepared. Keys assume little-endian.

import os

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from nbfast._core.views cimport require

cnp.import_array()


bytes_hash = PyHash_GetFuncDef()
secret[:] = [int.from_bytes(os.urandom(8), "little") | 1 for _ in range(3)]
for _size in range(SHORT + 1):
    byte_masks[_size][1], byte_masks[_size][0] = divmod(256 ** _size - 1, 2 ** 64)


@cython.final
cdef class Vocabulary:
    """Never changed once Python code holds it. `text` and `parts` are as `export` returns them."""

    def __cinit__(self, const uint8_t[::1] text=None, const int32_t[:, ::1] parts=None):
        cdef Py_ssize_t node, at = 0
        cdef int32_t prefix, second
        cdef const uint8_t[::1] padded_text
        if text is None or parts is None:
            self.grow(16, 64)
            return
        require(parts.shape[1] == 2)
        self.grow(parts.shape[0], text.shape[0])
        padded_text = np.pad(text, (0, SLACK))
        for node in range(parts.shape[0]):
            prefix, second = parts[node, 0], parts[node, 1]
            if prefix == -1 and 0 <= second <= text.shape[0] - at:
                self.token(token_key(&padded_text[at], second), &padded_text[at], second, True)
                at += second
            elif 0 <= prefix < node and 0 <= second < node and self.nodes[second].order == 1:
                self.pair(prefix, second, True)
            if self.size != node + 1:
                raise ValueError(f"Entry {node} of the vocabulary is repeated, or points outside it.")
        require(at == text.shape[0])

    cdef int grow(self, Py_ssize_t nodes, Py_ssize_t text_size) except -1:
        """Make room for so many nodes and bytes in all."""
        cdef Py_ssize_t old_slots = self.last_slot + 1 if self.entries else 0, slot
        cdef const Entry* old = self.entries
        cdef uint64_t to
        if nodes >= INT32_MAX:
            raise ValueError(f"The text has more than {INT32_MAX - 1:,} distinct tokens and n-grams.")
        if text_size + SLACK > self.text_room:
            self.text_room = 2 * text_size + SLACK
            self.text_memory = extended(self.text_memory, self.text_size, self.text_room)
            self.text = <uint8_t*>cnp.PyArray_DATA(self.text_memory)
        if nodes <= self.room and old:
            return 0
        cdef int bits = max(5, (<object>nodes).bit_length() + 1)
        cdef cnp.ndarray _kept = self.entry_memory
        self.node_memory = extended(self.node_memory, self.size * sizeof(Node), sizeof(Node) << (bits - 1))
        self.nodes = <Node*>cnp.PyArray_DATA(self.node_memory)
        self.entry_memory = np.full(sizeof(Entry) << bits, 0, np.uint8)  # written, or each page would fault twice
        self.entries = <Entry*>cnp.PyArray_DATA(self.entry_memory)
        self.shift, self.last_slot = 64 - bits, (1ULL << bits) - 1
        self.room = min(<Py_ssize_t>1 << (bits - 1), INT32_MAX - 1)
        with nogil:
            for slot in range(old_slots):  # slots come from a hash's top bits, so this writes in order
                if old[slot].node:
                    to = self.home_of(old[slot])
                    while self.entries[to].node:
                        to = (to + 1) & self.last_slot
                    self.entries[to] = old[slot]
        return 0

    cdef object match(self, Vocabulary other, bint adds):
        """Return our node for each of the other's, or -1. With `adds`, new ones are added."""
        found = np.full(other.size, -1, np.int32)
        cdef int32_t[::1] ours = found
        cdef Py_ssize_t i
        cdef Node node
        with nogil:
            for i in range(other.size):
                node = other.nodes[min(i + 16, other.size - 1)]
                if node.order > 1:
                    self.expect(pair_key(ours[node.first], ours[node.second]))
                else:
                    self.expect(token_key(other.text + node.first, min(node.second, SHORT)))
                node = other.nodes[i]
                if adds:
                    self.reserve(1, node.second if node.order == 1 else 0)
                if node.order > 1:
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
        joined.entry_memory, joined.node_memory = self.entry_memory.copy(), self.node_memory.copy()
        joined.text_memory = self.text_memory.copy()
        joined.entries = <Entry*>cnp.PyArray_DATA(joined.entry_memory)
        joined.nodes = <Node*>cnp.PyArray_DATA(joined.node_memory)
        joined.text = <uint8_t*>cnp.PyArray_DATA(joined.text_memory)
        joined.size, joined.room, joined.shift, joined.last_slot = self.size, self.room, self.shift, self.last_slot
        joined.text_size, joined.text_room = self.text_size, self.text_room
        nodes = []
        for other in others:
            require(other is not None)
            nodes.append(joined.match(<Vocabulary?>other, True))
        return joined, nodes

    def __len__(self):
        return self.size

    def orders(self):
        """Return the number of tokens in each node."""
        return self.fields()[:, 3].copy()

    def export(self):
        """Return the tokens' bytes in order, and for each node (-1, its number of bytes) or (prefix, last token)."""
        fields = self.fields()
        parts = fields[:, 0:3:2].copy()
        parts[fields[:, 3] == 1, 0] = -1
        return self.text_memory[:self.text_size].copy(), parts

    cdef object fields(self):
        """Return the nodes as rows of four int32: `first` as two of them, `second` and `order`."""
        return self.node_memory[:self.size * sizeof(Node)].view(np.int32).reshape(-1, 4)

    def names(self, nodes, str separator not None):
        """Return the text of some nodes, with the separator between an n-gram's tokens."""
        return [self.name(node, separator) for node in nodes]

    cdef str name(self, Py_ssize_t number, str separator):
        """Return the text of one node."""
        require(0 <= number < self.size)
        cdef list tokens = []
        while self.nodes[number].order > 1:
            tokens.append(self.name(self.nodes[number].second, separator))
            number = self.nodes[number].first
        cdef Node node = self.nodes[number]
        tokens.append((<char*>self.text)[node.first:node.first + node.second].decode("utf-8", "surrogatepass"))
        tokens.reverse()
        return separator.join(tokens)

    def __reduce__(self):
        return Vocabulary, self.export()


cdef cnp.ndarray extended(cnp.ndarray memory, Py_ssize_t used, Py_ssize_t size):
    """Return a larger block of memory that begins with the used bytes of the given one."""
    cdef cnp.ndarray larger = np.empty(size, np.uint8)
    if used:
        memcpy(cnp.PyArray_DATA(larger), cnp.PyArray_DATA(memory), used)
    return larger
