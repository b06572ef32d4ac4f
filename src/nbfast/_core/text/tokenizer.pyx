# Cuts a Python string, read in place, into tokens as UTF-8, a batch at a time.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from nbfast._core.views cimport require


cdef extern from "bits.h" nogil:
    int lowest_bit(uint64_t bits)

# Filled 256 characters at a time as they are met, from the running Python's Unicode tables.
cdef uint8_t character_classes[0x110000]
cdef uint32_t folded_characters[0x110000]
cdef uint8_t page_is_filled[0x1100]


cdef int classes_in(Text text, classify) except -1:
    """Return the flags of all a text's characters together, and fill the pages that they are on."""
    cdef Py_ssize_t i
    cdef uint32_t char, page
    cdef int flags = 0
    cdef bytes classes, folded
    for i in range(text.length):
        char = read_char(text.kind, text.data, i)
        page = char >> 8
        if not page_is_filled[page]:
            classes, folded = classify(page)
            require(len(classes) == 256 and len(folded) == 256 * sizeof(uint32_t))
            memcpy(folded_characters + (page << 8), <const char*>folded, len(folded))
            memcpy(character_classes + (page << 8), <const char*>classes, 256)
            page_is_filled[page] = True
        flags |= character_classes[char]
    return flags


cdef inline uint64_t gather_bits(const uint8_t* flags) noexcept nogil:
    """Return one bit for each of 64 bytes that are 0 or 1."""
    cdef uint64_t bits = 0, eight
    cdef int i
    for i in range(8):
        memcpy(&eight, flags + 8 * i, 8)
        bits |= (eight * 0x0102040810204080ULL >> 56) << (8 * i)
    return bits


cdef inline Py_ssize_t list_bits(uint64_t* bits, Py_ssize_t base, Py_ssize_t* out) noexcept nogil:
    """Move the positions of up to four set bits to `out`, writing four in any case. Return how many there were."""
    cdef Py_ssize_t n = 0
    cdef int i
    for i in range(4):
        out[i] = base + lowest_bit(bits[0] | 1ULL << 63)
        n += bits[0] != 0
        bits[0] &= bits[0] - 1
    return n


cdef inline bint is_word_byte(uint8_t char) noexcept nogil:
    """Return whether an ASCII character is a letter, a digit or an underscore."""
    return (<uint8_t>((char | 32) - 97) < 26) | (<uint8_t>(char - 48) < 10) | (char == 95)


cdef inline uint8_t lower_byte(uint8_t char, uint8_t case_bit) noexcept nogil:
    """Lower an ASCII capital if `case_bit` is 32, and change nothing if it is 0."""
    return char | (case_bit if <uint8_t>(char - 65) < 26 else 0)


cdef void split_ascii(const Text* text, bint is_sklearn, bint lowercase, Tokens* tokens) noexcept nogil:
    """Cut the next batch from ASCII text by bit masks, since a branch at each token's ends would mispredict."""
    cdef uint8_t is_word[64]
    cdef uint8_t is_visible[64]
    cdef uint8_t* block
    cdef uint8_t case_bit = 32 if lowercase else 0
    cdef uint64_t words, members, continues, firsts, pasts
    cdef Py_ssize_t at = tokens.position, starts = tokens.in_token, ends = 0, i
    if at == 0:
        memcpy(tokens.bytes, text.data, text.length)
        memset(tokens.bytes + text.length, 0, 65)
    tokens.starts[0] = tokens.open_start
    while at <= text.length and ends < BATCH:
        block = tokens.bytes + at
        for i in range(64):
            is_word[i], is_visible[i] = is_word_byte(block[i]), <uint8_t>(block[i] - 33) < 94
            block[i] = lower_byte(block[i], case_bit)
        words = gather_bits(is_word)
        continues = words & (words << 1 | tokens.in_word)
        if is_sklearn:  # words of two characters or more
            members = continues | words & (words >> 1 | <uint64_t>is_word_byte(block[64]) << 63)
        else:
            members = gather_bits(is_visible)
        firsts, pasts = members & ~continues, (members << 1 | tokens.in_token) & ~continues
        while firsts | pasts:
            starts += list_bits(&firsts, at, tokens.starts + starts)
            ends += list_bits(&pasts, at, tokens.ends + ends)
        tokens.in_word, tokens.in_token = words >> 63, members >> 63
        at += 64
    tokens.position, tokens.count = at, ends
    if tokens.in_token:
        tokens.open_start = tokens.starts[ends]


cdef inline Py_ssize_t put_utf8(uint32_t char, uint8_t* out, Py_ssize_t at) noexcept nogil:
    """Write a character as UTF-8 at a position, and return the position after it."""
    if char < 0x80:
        out[at] = <uint8_t>char
        return at + 1
    cdef int more = 1 if char < 0x800 else 2 if char < 0x10000 else 3, i
    out[at] = <uint8_t>(0xFF80 >> more | char >> (6 * more))
    for i in range(more):
        out[at + more - i] = 0x80 | (char >> (6 * i) & 0x3F)
    return at + more + 1


cdef inline Py_ssize_t take_unicode(
    const Text* text, Py_ssize_t i, bint folds, uint8_t* out, Py_ssize_t* at
) noexcept nogil:
    """Each `take_` writes the token at or after character i, if there is one, and returns where it ends."""
    cdef int current = SEPARATES, role
    cdef uint32_t char
    while i < text.length:
        char = read_char(text.kind, text.data, i)
        role = character_classes[char] & ROLE
        if current == role == SEPARATES:
            i += 1
            continue
        if current == SEPARATES:
            current = CONTINUES_WORD if role == ATTACHES else role
        elif role == current == IS_HALF_FLAG:
            current = STANDS_ALONE
        elif not (role == ATTACHES or role == current == CONTINUES_WORD):
            break
        at[0] = put_utf8(folded_characters[char] if folds else char, out, at[0])
        i += 1
    return i


cdef inline Py_ssize_t take_sklearn(const Text* text, Py_ssize_t i, uint8_t* out, Py_ssize_t* at) noexcept nogil:
    """Take a run of two or more letters, digits or underscores."""
    cdef Py_ssize_t start = at[0], first
    while i < text.length and not character_classes[read_char(text.kind, text.data, i)] & IS_ALNUM:
        i += 1
    first = i
    while i < text.length and character_classes[read_char(text.kind, text.data, i)] & IS_ALNUM:
        at[0] = put_utf8(read_char(text.kind, text.data, i), out, at[0])
        i += 1
    if i - first < 2:
        at[0] = start
    return i


cdef inline Py_ssize_t take_character(const Text* text, Py_ssize_t i, uint8_t* out, Py_ssize_t* at) noexcept nogil:
    """Take one character. Two or more white-space characters count as one space."""
    cdef Py_ssize_t end = i
    while end < text.length and character_classes[read_char(text.kind, text.data, end)] & IS_SPACE:
        end += 1
    at[0] = put_utf8(32 if end - i > 1 else read_char(text.kind, text.data, i), out, at[0])
    return max(end, i + 1)


cdef inline Py_ssize_t take_counted(const Text* text, Py_ssize_t i, uint8_t* out, Py_ssize_t* at) noexcept nogil:
    """Take a token that follows a character with its length."""
    cdef Py_ssize_t end = min(i + 1 + <Py_ssize_t>read_char(text.kind, text.data, i), text.length), j
    for j in range(i + 1, end):
        at[0] = put_utf8(read_char(text.kind, text.data, j), out, at[0])
    return end


cdef void split_any(Text text, Splitting splitting, bint lowercase, Tokens* tokens) noexcept nogil:
    """Cut the next batch from any text, a character at a time."""
    cdef Py_ssize_t i = tokens.position, count = 0, first = tokens.written, at = first, start
    while i < text.length and count < BATCH:
        start = at
        if splitting == Splitting.UNICODE:
            i = take_unicode(&text, i, lowercase, tokens.bytes, &at)
        elif splitting == Splitting.SKLEARN:
            i = take_sklearn(&text, i, tokens.bytes, &at)
        elif splitting == Splitting.CHARACTERS:
            i = take_character(&text, i, tokens.bytes, &at)
        else:
            i = take_counted(&text, i, tokens.bytes, &at)
        tokens.starts[count], tokens.ends[count] = start, at
        count += at > start or splitting == Splitting.COUNTED
    tokens.position, tokens.count, tokens.written = i + (i == text.length), count, at
    cdef uint8_t* written = tokens.bytes
    if lowercase and splitting != Splitting.COUNTED:
        for i in range(first, at):
            written[i] = lower_byte(written[i], 32)
