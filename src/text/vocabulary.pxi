# An exact map from tokens and n-grams to numbers, in the order that they were first met.
#
# Both are nodes. A token is its UTF-8 bytes, and an n-gram is the pair (node of its first n - 1 tokens, last token).
# The hash table holds pairs and short tokens whole, and checks long tokens against their bytes, so no two share a
# node. Its hash is keyed by a secret of the process, so colliding text cannot be prepared. Keys assume little-endian.

import os

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef extern from "Python.h":
    ctypedef struct PyHash_FuncDef:
        Py_hash_t (*hash)(const void*, Py_ssize_t) noexcept nogil
    PyHash_FuncDef* PyHash_GetFuncDef()

cdef extern from "bits.h" nogil:
    void prefetch(const void* address)
    int lowest_bit(uint64_t bits)

cdef enum:
    SHORT = 11  # bytes that fit in a key, beside their number
    LONG = 12 << 24
    PAIR = 13 << 24
    SLACK = 16  # readable bytes after any token

cdef struct Entry:
    uint64_t key
    uint32_t rest
    int32_t node  # plus 1, as 0 is an empty entry

cdef struct Node:
    int64_t first  # where a token's bytes start, or an n-gram's prefix
    int32_t second  # a token's number of bytes, or an n-gram's last token
    int32_t order

cdef PyHash_FuncDef* bytes_hash = PyHash_GetFuncDef()
cdef uint64_t secret[3]
cdef uint64_t byte_masks[SHORT + 1][2]
secret[:] = [int.from_bytes(os.urandom(8), "little") | 1 for _ in range(3)]
for _size in range(SHORT + 1):
    byte_masks[_size][1], byte_masks[_size][0] = divmod(256 ** _size - 1, 2 ** 64)


cdef inline Entry token_key(const uint8_t* token, Py_ssize_t size) noexcept nogil:
    cdef Entry entry = Entry(key=0, rest=LONG, node=0)
    if size > SHORT:
        entry.key = bytes_hash.hash(token, size)
    else:
        memcpy(&entry.key, token, 8)
        memcpy(&entry.rest, token + 8, 4)
        entry.key &= byte_masks[size][0]
        entry.rest = <uint32_t>((entry.rest & byte_masks[size][1]) | size << 24)
    return entry


cdef inline Entry pair_key(int32_t prefix, int32_t token) noexcept nogil:
    return Entry(key=<uint64_t><uint32_t>prefix << 32 | <uint32_t>token, rest=PAIR, node=0)


cdef inline uint64_t hash_of(Entry entry) noexcept nogil:
    cdef uint64_t mixed = (entry.key ^ secret[0]) * secret[1]
    mixed = ((mixed ^ mixed >> 32) + entry.rest) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * secret[2]


@cython.final
cdef class Vocabulary:
    """Never changed once Python code holds it. `text` and `parts` are as `export` returns them."""

    cdef Entry* entries
    cdef Node* nodes
    cdef uint8_t* text
    cdef cnp.ndarray entry_memory, node_memory, text_memory  # NumPy asks the system for huge pages
    cdef Py_ssize_t size, room, text_size, text_room
    cdef int shift
    cdef uint64_t last_slot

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

    cdef inline int reserve(self, Py_ssize_t nodes, Py_ssize_t text_size) except -1 nogil:
        """Make room for so many more."""
        if self.size + nodes > self.room or self.text_size + text_size + SLACK > self.text_room:
            with gil:
                self.grow(self.size + nodes, self.text_size + text_size)
        return 0

    cdef inline uint64_t home_of(self, Entry key) noexcept nogil:
        return hash_of(key) >> self.shift

    cdef inline uint64_t expect(self, Entry key) noexcept nogil:
        """Prefetch the key's home slot, and return it."""
        cdef uint64_t home = self.home_of(key)
        prefetch(self.entries + home)
        return home

    cdef inline Entry* probe(self, uint64_t slot, Entry key, const uint8_t* token, Py_ssize_t size) noexcept nogil:
        """The key's entry, or the empty one where it belongs."""
        cdef Entry* entry = self.entries + slot
        cdef const Node* node
        while entry.node:
            if entry.key == key.key and entry.rest == key.rest:
                node = self.nodes + entry.node - 1
                if key.rest != LONG or (node.second == size and not memcmp(self.text + node.first, token, size)):
                    break
            slot = (slot + 1) & self.last_slot
            entry = self.entries + slot
        return entry

    cdef inline void add(self, Entry* entry, Entry key, Node node) noexcept nogil:
        self.nodes[self.size] = node
        self.size += 1
        entry[0] = Entry(key=key.key, rest=key.rest, node=<int32_t>self.size)

    cdef inline int32_t token(self, Entry key, const uint8_t* token, Py_ssize_t size, bint adds) noexcept nogil:
        """A token's node, or -1. Adding needs reserved room, here and in `pair`."""
        return self.token_from(self.home_of(key), key, token, size, adds)

    cdef inline int32_t token_from(
        self, uint64_t home, Entry key, const uint8_t* token, Py_ssize_t size, bint adds
    ) noexcept nogil:
        cdef Entry* entry = self.probe(home, key, token, size)
        if adds and not entry.node:
            memcpy(self.text + self.text_size, token, size)
            self.add(entry, key, Node(first=self.text_size, second=<int32_t>size, order=1))
            self.text_size += size
        return entry.node - 1

    cdef inline int32_t pair(self, int32_t prefix, int32_t token, bint adds) noexcept nogil:
        if prefix < 0 or token < 0:
            return -1
        cdef Entry key = pair_key(prefix, token)
        cdef Entry* entry = self.probe(self.home_of(key), key, NULL, 0)
        if adds and not entry.node:
            self.add(entry, key, Node(first=prefix, second=token, order=self.nodes[prefix].order + 1))
        return entry.node - 1

    cdef object match(self, Vocabulary other, bint adds):
        """Our node for each of the other's."""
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
        """Our node for each of the other's, or -1."""
        return self.match(other, False)

    def joined(self, others):
        """A vocabulary that goes on with the others' nodes, and its node for each of theirs."""
        cdef Vocabulary joined = Vocabulary()
        joined.entry_memory, joined.node_memory = self.entry_memory.copy(), self.node_memory.copy()
        joined.text_memory = self.text_memory.copy()
        joined.entries = <Entry*>cnp.PyArray_DATA(joined.entry_memory)
        joined.nodes = <Node*>cnp.PyArray_DATA(joined.node_memory)
        joined.text = <uint8_t*>cnp.PyArray_DATA(joined.text_memory)
        joined.size, joined.room, joined.shift, joined.last_slot = self.size, self.room, self.shift, self.last_slot
        joined.text_size, joined.text_room = self.text_size, self.text_room
        return joined, [joined.match(<Vocabulary?>other, True) for other in others if require(other is not None) == 0]

    def __len__(self):
        return self.size

    def orders(self):
        """The number of tokens in each node."""
        return self.fields()[:, 3].copy()

    def export(self):
        """The tokens' bytes in order, and for each node (-1, its number of bytes) or (prefix, last token)."""
        fields = self.fields()
        parts = fields[:, 0:3:2].copy()
        parts[fields[:, 3] == 1, 0] = -1
        return self.text_memory[:self.text_size].copy(), parts

    cdef fields(self):
        return self.node_memory[:self.size * sizeof(Node)].view(np.int32).reshape(-1, 4)

    def names(self, nodes, str separator not None):
        return [self.name(node, separator) for node in nodes]

    cdef str name(self, Py_ssize_t number, str separator):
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
    cdef cnp.ndarray larger = np.empty(size, np.uint8)
    if used:
        memcpy(cnp.PyArray_DATA(larger), cnp.PyArray_DATA(memory), used)
    return larger
