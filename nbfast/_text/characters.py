"""What each character does in a text, by the running Python's Unicode tables."""

import unicodedata
from typing import Literal

# As in tokenizer.pxi.
SEPARATES, CONTINUES_WORD, ATTACHES, STANDS_ALONE, IS_IGNORED, JOINS, IS_HALF_FLAG = range(7)
IS_ALNUM, IS_SPACE, IS_CAPITAL, MAY_CHANGE = 8, 16, 32, 64

UNSPACED_SCRIPTS = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x312F),  # ideographic marks, kana, bopomofo
    (0x31A0, 0x31FF),  # their extensions
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),  # its compatibility forms
    (0xFF66, 0xFF9D),  # half-width kana
    (0x1AFF0, 0x1B16F),  # historic kana
    (0x20000, 0x3FFFF),  # rare Han
]
SKIN_TONES, EMOJI_TAGS, KANA_VOICING = range(0x1F3FB, 0x1F400), range(0xE0020, 0xE0080), range(0xFF9E, 0xFFA0)
REGIONAL_INDICATORS = range(0x1F1E6, 0x1F200)
COMBINING_LETTERS = range(0x1160, 0x1200), range(0x16D63, 0x16D6B)  # Hangul vowels and finals, Kirat Rai vowels
PIECE = 128


def classify(page: int) -> bytes:
    """The role and flags of 256 code points."""
    characters = map(chr, range(page << 8, page + 1 << 8))
    return bytes(_role(c) | _flags(c) for c in characters)


def _flags(character: str) -> int:
    """The last two mark the texts that need `str.lower` or `standardize`. The tokenizer lowers ASCII itself."""
    may_change = _may_combine(character) or standardize(character) != character
    return (
        IS_ALNUM * (character.isalnum() or character == "_")
        | IS_SPACE * character.isspace()
        | IS_CAPITAL * (not character.isascii() and character.lower() != character)
        | MAY_CHANGE * may_change
    )


def _role(character: str) -> int:
    code, category = ord(character), unicodedata.category(character)
    if category[0] == "M" or code in SKIN_TONES or code in EMOJI_TAGS or code in KANA_VOICING:
        return ATTACHES
    if character in "\u200c\u200d":
        return JOINS
    if category[0] == "Z" or category in ("Cc", "Cs") or character == "\u200b":
        return SEPARATES
    if category == "Cf":  # soft hyphens, byte-order marks and marks of direction
        return IS_IGNORED
    if code in REGIONAL_INDICATORS:
        return IS_HALF_FLAG
    is_letter = character.isalnum() or character == "_"
    return CONTINUES_WORD if is_letter and not any(a <= code <= b for a, b in UNSPACED_SCRIPTS) else STANDS_ALONE


def standardize(text: str) -> str:
    return compose(text).replace("\u2019", "'")


def compose(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Normalize in linear time. Python's own takes quadratic time over one long run of combining marks."""
    if len(text) <= PIECE:
        return unicodedata.normalize(form, text)
    if unicodedata.is_normalized(form, text):
        return text
    pieces, start = [], 0
    while start < len(text):
        end = start + PIECE
        # No language stacks 30 marks, so only a run longer than that is cut.
        while end < min(start + PIECE + 30, len(text)) and _may_combine(text[end]):
            end += 1
        pieces.append(unicodedata.normalize(form, text[start:end]))
        start = end
    return "".join(pieces)


def _may_combine(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or any(ord(character) in codes for codes in COMBINING_LETTERS)
