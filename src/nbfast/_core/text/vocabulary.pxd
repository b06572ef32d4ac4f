# The hash table of vocabulary.pyx. Its look-ups are here so that they are inlined where they are used.

cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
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
    LINE = 4  # entries in a cache line. Every search begins at the start of one
    SLACK = 16  # readable bytes after any token
    PIECE_MARK = 0xFF  # the first byte of a piece of a word, which UTF-8 never has

cdef struct Entry:
    uint64_t key
    uint32_t rest
    int32_t node  # plus 1, as 0 is an empty entry

cdef struct Node:
    uint32_t first  # where a token's bytes start, or an n-gram's prefix
    int32_t second  # a token's number of bytes, or an n-gram's last token

cdef PyHash_FuncDef* bytes_hash
cdef uint64_t secret[3]
cdef uint64_t byte_masks[SHORT + 1][2]


cdef inline Entry token_key(const uint8_t* token, Py_ssize_t size) noexcept nogil:
    """Return a token's key: its bytes if it is short, and otherwise their hash."""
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
    """Return the key of an n-gram, from the nodes of its prefix and its last token."""
    return Entry(key=<uint64_t><uint32_t>prefix << 32 | <uint32_t>token, rest=PAIR, node=0)


cdef inline uint64_t hash_of(Entry entry) noexcept nogil:
    """Return a key's hash under the secret of this process."""
    cdef uint64_t mixed = (entry.key ^ secret[0]) * secret[1]
    mixed = ((mixed ^ mixed >> 32) + entry.rest) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * secret[2]


cdef inline uint64_t home_at(uint64_t hashed, int shift) noexcept nogil:
    """Return the slot where the search for a hash begins, in a table of 2^(64 - shift) entries."""
    return hashed >> shift & -<uint64_t>LINE


@cython.final
cdef class Vocabulary:
    cdef Entry* entries
    cdef Node* nodes
    cdef uint8_t* token_counts  # of each node, which is its order
    cdef uint8_t* text
    cdef cnp.ndarray entry_memory, node_memory, count_memory, text_memory  # NumPy asks the system for huge pages
    cdef Py_ssize_t size, room, text_size, text_room
    cdef int shift
    cdef uint64_t last_slot

    cdef int grow(self, Py_ssize_t nodes, Py_ssize_t text_size) except -1
    cdef object match(self, Vocabulary other, bint adds)
    cdef void erase(self, Py_ssize_t node) noexcept
    cdef str name(self, Py_ssize_t number, str separator)

    cdef inline int reserve(self, Py_ssize_t nodes, Py_ssize_t text_size) except -1 nogil:
        """Make room for so many more nodes and bytes."""
        if self.size + nodes > self.room or self.text_size + text_size + SLACK > self.text_room:
            with gil:
                self.grow(self.size + nodes, self.text_size + text_size)
        return 0

    cdef inline uint64_t home_of(self, Entry key) noexcept nogil:
        """Return the slot where the search for a key begins."""
        return home_at(hash_of(key), self.shift)

    cdef inline uint64_t expect(self, Entry key) noexcept nogil:
        """Prefetch the key's home slot, and return it. GCC drops the whole call unless the result is used."""
        cdef uint64_t home = self.home_of(key)
        prefetch(self.entries + home)
        return home

    cdef inline int32_t in_line(self, uint64_t home, Entry key) noexcept nogil:
        """Return the node plus 1 of an entry with this key in its first line, or 0. It takes no branch."""
        cdef const Entry* line = self.entries + home
        cdef int32_t found = 0
        cdef int i
        for i in range(LINE):
            found |= line[i].node & -<int32_t>((line[i].key == key.key) & (line[i].rest == key.rest))
        return found

    cdef inline Entry* probe(self, uint64_t slot, Entry key, const uint8_t* token, Py_ssize_t size) noexcept nogil:
        """Return the key's entry, or the empty one where it belongs."""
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

    cdef inline void add(self, Entry* entry, Entry key, Node node, int order) noexcept nogil:
        """Put a new node in an empty entry."""
        self.nodes[self.size], self.token_counts[self.size] = node, <uint8_t>order
        self.size += 1
        entry[0] = Entry(key=key.key, rest=key.rest, node=<int32_t>self.size)

    cdef inline int32_t token(self, Entry key, const uint8_t* token, Py_ssize_t size, bint adds) noexcept nogil:
        """Return a token's node, or -1. Adding needs reserved room, here and in `pair`."""
        return self.token_from(self.home_of(key), key, token, size, adds)

    cdef inline int32_t token_from(
        self, uint64_t home, Entry key, const uint8_t* token, Py_ssize_t size, bint adds
    ) noexcept nogil:
        """Do what `token` does, for a key whose home slot is known."""
        cdef Entry* entry = self.probe(home, key, token, size)
        if adds and not entry.node:
            memcpy(self.text + self.text_size, token, size)
            self.add(entry, key, Node(first=<uint32_t>self.text_size, second=<int32_t>size), 1)
            self.text_size += size
        return entry.node - 1

    cdef inline int32_t pair(self, int32_t prefix, int32_t token, bint adds) noexcept nogil:
        """Return the node of an n-gram, or -1."""
        return self.pair_from(self.home_of(pair_key(prefix, token)), prefix, token, adds)

    cdef inline int32_t pair_from(self, uint64_t home, int32_t prefix, int32_t token, bint adds) noexcept nogil:
        """Do what `pair` does, for a key whose home slot is known."""
        cdef Entry key = pair_key(prefix, token)
        if prefix < 0 or token < 0:
            return -1
        cdef int32_t found = self.in_line(home, key)
        if found | (not adds) & (self.entries[home + LINE - 1].node == 0):
            return found - 1
        cdef Entry* entry = self.probe(home, key, NULL, 0)
        if adds and not entry.node:
            self.add(entry, key, Node(first=prefix, second=token), min(self.token_counts[prefix] + 1, 255))
        return entry.node - 1

    cdef inline bint is_piece(self, Py_ssize_t node) noexcept nogil:
        """Return whether a node is a piece of a word."""
        cdef Node own = self.nodes[node]
        return self.token_counts[node] == 1 and own.second > 0 and self.text[own.first] == PIECE_MARK


cdef cnp.ndarray extended(cnp.ndarray memory, Py_ssize_t used, Py_ssize_t size)
