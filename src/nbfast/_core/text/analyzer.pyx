# Turns one text into the vocabulary's nodes for its tokens and n-grams, with no Python object for any of them.

cimport cython
from cpython.mem cimport PyMem_RawFree
from cpython.unicode cimport PyUnicode_GET_LENGTH
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from nbfast._core.scratch cimport allocate
from nbfast._core.text.stop_words cimport HeldTokens, StopWords
from nbfast._core.text.vocabulary cimport Entry, Vocabulary, hash_of, home_at, pair_key, prefetch, token_key
from nbfast._core.views cimport require
from nbfast._core.text.tokenizer cimport (
    BATCH_ROOM,
    FOLDS_WITH_CONTEXT,
    IS_CAPITAL,
    LONGEST_NGRAM,
    MAY_CHANGE,
    PyUnicode_IS_ASCII,
    Splitting,
    Text,
    Tokens,
    bytes_needed,
    classes_in,
    open_tokens,
    split_any,
    split_ascii,
    view_text,
)

cdef enum:
    AHEAD = 16  # the entries that are on their way from memory while one is searched

MOST_NGRAM_TOKENS = LONGEST_NGRAM


cdef int make_room(Reading* reading, Py_ssize_t more) except -1 nogil:
    """Make room for more entries."""
    if reading.count + more <= reading.room:
        return 0
    cdef const double* values = reading.values
    cdef const int32_t* index = reading.index
    cdef Py_ssize_t room = reading.room  # a power of two, so that `seen` needs only four slots for each entry
    while room < reading.count + more:
        room *= 2
    cdef void* memory = allocate(4 * room * sizeof(double))
    lay_out_entries(reading, <double*>memory, room)
    memcpy(reading.values, values, reading.count * sizeof(double))
    memcpy(reading.index, index, reading.count * sizeof(int32_t))
    PyMem_RawFree(reading.entry_heap)
    reading.entry_heap = memory
    return 0


cdef inline int make_room_for_batch(Reading* reading, Py_ssize_t more) except -1 nogil:
    """Make room for more entries. Repeats are joined now and then, so that memory follows the distinct features."""
    if reading.count + more > reading.add_up_at:
        add_up(reading)
        reading.add_up_at = max(reading.add_up_at, 2 * (reading.count + more))
    return make_room(reading, more)


cdef inline void emit_all(Reading* reading, const int32_t* nodes, Py_ssize_t n) noexcept nogil:
    """Add an entry for each of some nodes that is not -1."""
    cdef int32_t* index = reading.index
    cdef double* values = reading.values + reading.count
    cdef Py_ssize_t count = reading.count, i
    for i in range(n):
        values[i] = 1
    for i in range(n):
        index[count] = nodes[i]
        count += nodes[i] >= 0
    reading.count = count


cdef inline bint add_to_set(uint64_t* slots, Py_ssize_t room, uint64_t hashed) noexcept nogil:
    """Put a hash that is not 0 in a set whose room is a power of two. Return whether it was new."""
    cdef Py_ssize_t slot = (hashed >> 32) & (room - 1)
    while slots[slot] and slots[slot] != hashed:
        slot = (slot + 1) & (room - 1)
    cdef bint is_new = not slots[slot]
    slots[slot] = hashed
    return is_new


cdef inline int note_unknown(Reading* reading, uint64_t hashed) except -1 nogil:
    """Count a feature that the vocabulary lacks, unless the text has had it before. Return whether it is new."""
    cdef uint64_t* larger
    cdef Py_ssize_t i
    if not reading.unknown_count:
        reading.unknown, reading.unknown_room = reading.inline_unknown, INLINE_UNKNOWN
        memset(reading.unknown, 0, reading.unknown_room * sizeof(uint64_t))
    elif 2 * reading.unknown_count >= reading.unknown_room:
        larger = <uint64_t*>allocate(8 * reading.unknown_room * sizeof(uint64_t))
        memset(larger, 0, 8 * reading.unknown_room * sizeof(uint64_t))
        for i in range(reading.unknown_room):
            if reading.unknown[i]:
                add_to_set(larger, 8 * reading.unknown_room, reading.unknown[i])
        PyMem_RawFree(reading.unknown_heap)
        reading.unknown_heap = reading.unknown = larger
        reading.unknown_room *= 8
    cdef bint is_new = add_to_set(reading.unknown, reading.unknown_room, hashed | 1)
    reading.unknown_count += is_new
    return is_new


cdef inline uint64_t joined_hash(uint64_t prefix, uint64_t token) noexcept nogil:
    """Return the hash of an n-gram from those of its parts, or 0 if the text is too short to have it."""
    return (prefix + (token << 29 | token >> 35)) * 0x9E3779B97F4A7C15ULL | 1 if prefix else 0


cdef inline bint splits_as_ascii(Analyzer analyzer, bint is_ascii) noexcept nogil:
    """Return whether the fast tokenizer for ASCII applies."""
    return is_ascii and analyzer.splitting in (Splitting.UNICODE, Splitting.SKLEARN)


cdef inline void split(Analyzer analyzer, Text text, Tokens* tokens) noexcept nogil:
    """Cut the next batch of tokens."""
    if splits_as_ascii(analyzer, text.is_ascii):
        split_ascii(&text, analyzer.splitting == Splitting.SKLEARN, analyzer.lowercase, tokens)
    else:
        split_any(text, analyzer.splitting, analyzer.lowercase, tokens)


cdef inline int flags_in(Analyzer analyzer, text) except -1:
    """Return the flags of all a text's characters together."""
    with cython.critical_section(analyzer.classify):  # so that a page is whole before it counts as filled
        return classes_in(view_text(text), analyzer.classify)


cdef inline void find_words(
    Vocabulary vocabulary, bint adds, const Tokens* tokens, int32_t* words, uint64_t* hashes
) noexcept nogil:
    """Set the nodes of a batch's tokens, and their hashes, which are never 0. Adding needs reserved room."""
    cdef Entry keys[BATCH_ROOM]
    cdef const Entry* entries = vocabulary.entries
    cdef const uint8_t* text = tokens.bytes
    cdef Py_ssize_t n = tokens.count, i
    cdef int shift = vocabulary.shift
    for i in range(n):
        keys[i] = token_key(text + tokens.starts[i], tokens.ends[i] - tokens.starts[i])
        hashes[i] = hash_of(keys[i]) | 1
        prefetch(entries + home_at(hashes[i], shift))
    for i in range(n):
        words[i] = vocabulary.token_from(
            home_at(hashes[i], shift), keys[i], text + tokens.starts[i], tokens.ends[i] - tokens.starts[i], adds
        )


cdef inline int note_new_words(
    Reading* reading, const Tokens* tokens, const int32_t* words, const uint64_t* hashes
) except -1 nogil:
    """Count the tokens of a batch that the vocabulary lacks, and keep the first few."""
    cdef Py_ssize_t i
    for i in range(tokens.count):
        if words[i] < 0 and note_unknown(reading, hashes[i]):
            reading.new_words[min(reading.new_word_count, MOST_WORDS)] = Word(
                bytes=tokens.bytes + tokens.starts[i], size=tokens.ends[i] - tokens.starts[i]
            )
            reading.new_word_count += 1
    return 0


cdef inline void find_pairs(
    Vocabulary vocabulary, bint adds, const int32_t* words, Py_ssize_t n, int32_t* grams
) noexcept nogil:
    """Set grams[i + 1] to the node of the pair of grams[i] and words[i], from the last one back."""
    cdef uint64_t homes[BATCH_ROOM]
    cdef Py_ssize_t i, coming
    for i in range(n - 1 + AHEAD, -1, -1):
        coming = i - AHEAD
        if coming >= 0:  # The pairs that have an unknown part all wait for one slot, which is at hand.
            homes[coming] = vocabulary.expect(
                pair_key(grams[coming] | words[coming] >> 31, words[coming] | grams[coming] >> 31)
            )
        if i < n:
            grams[i + 1] = vocabulary.pair_from(homes[i], grams[i], words[i], adds)


@cython.final
cdef class Analyzer:
    """`prepare(text)` lowercases and normalizes what the tokenizer cannot, and `classify(page)` gives 256 classes."""

    def __cinit__(self, str splitting, int least, int most, bint lowercase, StopWords stop_words, prepare, classify):
        require(1 <= least <= most <= LONGEST_NGRAM)
        self.splitting = <Splitting><int>("unicode", "sklearn", "char", "counted").index(splitting)
        self.least, self.most, self.lowercase, self.stop_words = least, most, lowercase, stop_words
        self.prepare, self.classify = prepare, classify
        if self.splitting == Splitting.UNICODE:
            self.needs_python = FOLDS_WITH_CONTEXT if lowercase else MAY_CHANGE
        else:
            self.needs_python = IS_CAPITAL if lowercase else 0

    cdef object prepared(self, text):
        """Return the string to read in place of a text. It must outlive the reading."""
        require(isinstance(text, str))
        if PyUnicode_GET_LENGTH(text) > INT32_MAX // 4:
            raise ValueError(f"A text has {len(text):,} characters, past the limit of {INT32_MAX // 4:,}.")
        if splits_as_ascii(self, PyUnicode_IS_ASCII(text)):
            return text
        if self.splitting != Splitting.COUNTED and not flags_in(self, text) & self.needs_python:
            return text
        text = self.prepare(text)
        require(isinstance(text, str) and PyUnicode_GET_LENGTH(text) <= INT32_MAX // 2)
        if self.splitting != Splitting.COUNTED:
            flags_in(self, text)
        return text

    def tokens(self, text):
        """Return a text's tokens in order, with its stop words."""
        cdef Tokens tokens
        cdef Py_ssize_t i
        prepared = self.prepared(text)
        cdef Text view = view_text(prepared)
        cdef bytearray memory = bytearray(bytes_needed(view))
        open_tokens(&tokens, <uint8_t*><char*>memory)
        found = []
        while tokens.position <= view.length:
            split(self, view, &tokens)
            for i in range(tokens.count):
                found.append(memory[tokens.starts[i]:tokens.ends[i]].decode("utf-8", "surrogatepass"))
        return found

    cdef int read(
        self, Text text, Vocabulary vocabulary, bint adds, bint counts_unknown, Reading* reading
    ) except -1 nogil:
        """Fill `reading` with nodes and their counts. A node may repeat."""
        cdef Tokens tokens
        cdef HeldTokens held
        cdef int32_t words[BATCH_ROOM]
        cdef int32_t grams[BATCH_ROOM + 1]
        cdef int32_t last_grams[LONGEST_NGRAM]  # by order, those that end with the batch before
        cdef uint64_t word_hashes[BATCH_ROOM]  # these three are the same again as hashes, for unknown features
        cdef uint64_t gram_hashes[BATCH_ROOM + 1]
        cdef uint64_t last_hashes[LONGEST_NGRAM]
        cdef uint64_t unknown_hashes[BATCH_ROOM]
        cdef Py_ssize_t size = bytes_needed(text), unknown, n, i
        cdef int order
        if size > reading.bytes_room:
            PyMem_RawFree(reading.byte_heap)
            reading.byte_heap, reading.bytes_room = NULL, 0
            reading.byte_heap = allocate(size)
            reading.bytes, reading.bytes_room = <uint8_t*>reading.byte_heap, size
        open_tokens(&tokens, reading.bytes)
        reading.count = reading.unknown_count = reading.new_word_count = held.count = 0
        reading.add_up_at = 1 << 17
        for order in range(self.most):
            last_grams[order], last_hashes[order] = -1, 0
        while tokens.position <= text.length:
            split(self, text, &tokens)
            if self.stop_words is not None:
                self.stop_words.drop(&tokens, &held, tokens.position > text.length)
            make_room_for_batch(reading, self.most * tokens.count)
            n = tokens.count
            if adds and n:
                vocabulary.reserve(n, tokens.ends[n - 1] - tokens.starts[0])
            find_words(vocabulary, adds, &tokens, words, word_hashes)
            if self.least == 1:
                emit_all(reading, words, n)
            if self.least == 1 and counts_unknown:
                note_new_words(reading, &tokens, words, word_hashes)
            if self.most > 1:
                memcpy(grams + 1, words, n * sizeof(int32_t))
                memcpy(gram_hashes + 1, word_hashes, n * sizeof(uint64_t) if counts_unknown else 0)
            for order in range(1, self.most):  # grams[i + 1] has `order` tokens and ends with word i
                grams[0] = last_grams[order]
                last_grams[order] = grams[n]
                if adds:
                    vocabulary.reserve(n, 0)
                find_pairs(vocabulary, adds, words, n, grams)
                if order + 1 >= self.least:
                    emit_all(reading, grams + 1, n)
                if counts_unknown:
                    gram_hashes[0] = last_hashes[order]
                    last_hashes[order] = gram_hashes[n]
                    unknown = 0
                    for i in range(n - 1, -1, -1):  # listed first, without a branch that would often mispredict
                        unknown_hashes[unknown] = gram_hashes[i + 1] = joined_hash(gram_hashes[i], word_hashes[i])
                        unknown += (grams[i + 1] < 0) & (gram_hashes[i + 1] != 0) & (order + 1 >= self.least)
                    for i in range(unknown):
                        note_unknown(reading, unknown_hashes[i])
        return 0
