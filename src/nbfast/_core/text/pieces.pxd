# The pieces of a text's words, by which the corrected model reads words that it has not met.
#
# A piece is four characters in a row of "<word>", or in a text of very few tokens also three. It is a token of the
# vocabulary that begins with PIECE_MARK. Pieces are distinct within a word but not across words, so those of a known
# word can be folded into its own weights.

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from nbfast._core.text.analyzer cimport MOST_WORDS, Reading, Word, emit, make_room
from nbfast._core.text.vocabulary cimport PIECE_MARK, Entry, Vocabulary, token_key


cdef enum:
    SHORT_PIECE = 3
    PIECE = 4
    FEW_WORDS = 3  # A text with at most so many distinct tokens has short pieces too.
    LONGEST_WORD = 48  # characters
    PIECE_ROOM = 32  # for a mark, four characters, and what a key reads beyond them

cdef struct Words:  # The distinct tokens of a text, if they are few enough to have pieces.
    Py_ssize_t count, known  # the known ones come first, and the reading has the others
    bint are_few
    int32_t entries[MOST_WORDS + 1]  # where each known one stands in the reading
    int32_t nodes[MOST_WORDS + 1]


cdef inline void list_words(const Reading* reading, Vocabulary vocabulary, Words* words) noexcept nogil:
    """Find the words of a reading that has been added up. If there are too many, find none."""
    cdef Py_ssize_t known = 0, i = 0
    while i < reading.count and known + reading.new_word_count <= MOST_WORDS:
        words.entries[known] = <int32_t>i
        words.nodes[known] = reading.index[i]
        known += vocabulary.token_counts[reading.index[i]] == 1
        i += 1
    words.known = known
    words.count = known + reading.new_word_count
    words.are_few = words.count <= FEW_WORDS
    if words.count > MOST_WORDS:
        words.count = words.known = 0


cdef inline Word word_of_node(Vocabulary vocabulary, Py_ssize_t node) noexcept nogil:
    """Return a token's bytes, which are good until the vocabulary grows."""
    return Word(bytes=vocabulary.text + vocabulary.nodes[node].first, size=vocabulary.nodes[node].second)


cdef inline Word word_at(
    const Reading* reading, Vocabulary vocabulary, const Words* words, Py_ssize_t i
) noexcept nogil:
    """Return the bytes of one of the words."""
    return word_of_node(vocabulary, words.nodes[i]) if i < words.known else reading.new_words[i - words.known]


cdef inline int emit_pieces(Reading* reading, Vocabulary vocabulary, Word word, int length, bint adds) except -1 nogil:
    """Add an entry for each of a word's distinct pieces of one length. One that is the whole word would add nothing."""
    cdef bint is_one_character = word.size == 3 and word.bytes[0] >= 0xE0  # as all of Chinese is
    if length - 2 < word.size <= 4 * LONGEST_WORD and not is_one_character:
        cut_into_pieces(reading, vocabulary, word, length, adds)
    return 0


cdef inline int cut_into_pieces(
    Reading* reading, Vocabulary vocabulary, Word word, int length, bint adds
) except -1 nogil:
    """Do what `emit_pieces` does, for a word whose bytes fit."""
    cdef uint8_t marked[4 * LONGEST_WORD + 2 + PIECE_ROOM]
    cdef uint8_t starts[4 * LONGEST_WORD + 3]  # of each character there, and the end
    cdef uint8_t pieces[LONGEST_WORD][PIECE_ROOM]
    cdef Entry keys[LONGEST_WORD]
    cdef uint64_t homes[LONGEST_WORD]
    cdef Py_ssize_t characters = 0, first = reading.count, i, j
    cdef int32_t node
    marked[0] = ord("<")
    memcpy(marked + 1, word.bytes, word.size)
    marked[word.size + 1] = ord(">")
    for i in range(word.size + 2):
        starts[characters] = <uint8_t>i
        characters += marked[i] & 0xC0 != 0x80
    starts[characters] = <uint8_t>(word.size + 2)
    if not length < characters <= LONGEST_WORD + 2:
        return 0
    cdef Py_ssize_t count = characters - length + 1
    make_room(reading, count + 1)
    if adds:
        vocabulary.reserve(count, count * PIECE_ROOM)
    for i in range(count):
        pieces[i][0] = PIECE_MARK
        memcpy(&pieces[i][1], marked + starts[i], 4 * PIECE)
    for i in range(count):
        keys[i] = token_key(pieces[i], 1 + starts[i + length] - starts[i])
        homes[i] = vocabulary.expect(keys[i])
    for i in range(count):
        node = vocabulary.token_from(homes[i], keys[i], pieces[i], 1 + starts[i + length] - starts[i], adds)
        for j in range(first, reading.count):
            node = -1 if reading.index[j] == node else node
        emit(reading, node)
    return 0


cdef inline int emit_all_pieces(
    Reading* reading, Vocabulary vocabulary, const Words* words, Py_ssize_t i, bint adds
) except -1 nogil:
    """Add the entries for all the pieces of one of the words."""
    emit_pieces(reading, vocabulary, word_at(reading, vocabulary, words, i), PIECE, adds)
    if words.are_few:
        emit_pieces(reading, vocabulary, word_at(reading, vocabulary, words, i), SHORT_PIECE, adds)
    return 0


cdef inline int add_new_pieces(Reading* reading, Vocabulary vocabulary) except -1 nogil:
    """Add the pieces of a text that is being learnt, after its other entries have been added up."""
    cdef Words words
    cdef Py_ssize_t i
    list_words(reading, vocabulary, &words)
    for i in range(words.count):
        emit_all_pieces(reading, vocabulary, &words, i, True)
    return 0
