# A text, and a batch of its tokens.

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from nbfast._core.text.vocabulary cimport SLACK


cdef extern from "Python.h" nogil:
    uint32_t read_char "PyUnicode_READ"(int kind, const void* data, Py_ssize_t index)
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    BATCH = 256
    LONGEST_NGRAM = 32
    BATCH_ROOM = BATCH + 72 + LONGEST_NGRAM  # ASCII is cut 64 characters at a time, and a phrase may be held over

cdef enum Splitting:
    UNICODE, SKLEARN, CHARACTERS
    COUNTED  # a callable's tokens, each after a character that holds its length

cdef enum:  # what a character does, as characters.py says
    SEPARATES, CONTINUES_WORD, ATTACHES, STANDS_ALONE, IS_HALF_FLAG
    ROLE = 7
    IS_ALNUM = 8
    IS_SPACE = 16
    IS_CAPITAL = 32
    MAY_CHANGE = 64
    FOLDS_WITH_CONTEXT = 128

cdef struct Text:
    const void* data
    Py_ssize_t length
    int kind  # bytes a character
    bint is_ascii

cdef struct Tokens:
    Py_ssize_t position  # in the text
    Py_ssize_t count
    Py_ssize_t written  # bytes, where the text is not ASCII
    uint8_t* bytes  # room for the whole text, and 64 + SLACK more
    Py_ssize_t starts[BATCH_ROOM]
    Py_ssize_t ends[BATCH_ROOM]
    uint64_t in_word, in_token  # for ASCII, whether the character before `position` was
    Py_ssize_t open_start  # and where its token began

cdef int classes_in(Text text, classify) except -1
cdef void split_ascii(const Text* text, bint is_sklearn, bint lowercase, Tokens* tokens) noexcept nogil
cdef void split_any(Text text, Splitting splitting, bint lowercase, Tokens* tokens) noexcept nogil


cdef inline Text view_text(text) noexcept:
    """Describe a Python string, which must outlive the view."""
    return Text(
        data=PyUnicode_DATA(text), length=PyUnicode_GET_LENGTH(text), kind=PyUnicode_KIND(text),
        is_ascii=PyUnicode_IS_ASCII(text),
    )


cdef inline Py_ssize_t bytes_needed(Text text) noexcept nogil:
    """Return the room that a text's tokens need as UTF-8."""
    return text.length * (1 if text.is_ascii else min(4, text.kind + 1)) + 64 + SLACK


cdef inline void open_tokens(Tokens* tokens, uint8_t* memory) noexcept nogil:
    """Prepare to cut a text from its start, writing its tokens to the given memory."""
    tokens.position = tokens.written = tokens.in_word = tokens.in_token = tokens.open_start = 0
    tokens.bytes = memory
