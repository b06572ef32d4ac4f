"""What each character does in a text, by the running Python's Unicode tables."""

import re
import unicodedata
from array import array
from typing import Literal

# As in tokenizer.pxd.
SEPARATES, CONTINUES_WORD, ATTACHES, STANDS_ALONE, IS_HALF_FLAG = range(5)
IS_ALNUM, IS_SPACE, IS_CAPITAL, MAY_CHANGE, FOLDS_WITH_CONTEXT = 8, 16, 32, 64, 128

UNICODE_VERSION = unicodedata.unidata_version
# The format characters (category Cf), such as soft hyphens, then the grapheme joiner and the variation selectors.
INVISIBLE = re.compile(
    "[\u00ad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064"
    "\u2066-\u206f\ufeff\ufff9-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0001\U000e0020-\U000e007f"
    "\u034f\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
DOTTED_I = re.compile("i\u0307+")  # what İ folds to

UNSPACED_SCRIPTS = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x312F),  # ideographic marks, kana, bopomofo
    (0x31A0, 0x31FF),  # their extensions
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),  # its compatibility forms, of which twelve have no other
    (0x1AFF0, 0x1B16F),  # historic kana
    (0x20000, 0x3FFFF),  # rare Han
]
SKIN_TONES = range(0x1F3FB, 0x1F400)
REGIONAL_INDICATORS = range(0x1F1E6, 0x1F200)
COMBINING_LETTERS = range(0x1160, 0x1200), range(0x16D63, 0x16D6B)  # Hangul vowels and finals, Kirat Rai vowels
PIECE = 128


def classify(page: int) -> tuple[bytes, bytes]:
    """Describe 256 code points to the tokenizer: the role and flags of each, and what it folds to, as uint32."""
    characters = [chr(code) for code in range(page << 8, page + 1 << 8)]
    folded = [_folded_alone(character) or character for character in characters]
    classes = bytes(_role(new) | _flags(old) for old, new in zip(characters, folded, strict=True))
    return classes, array("I", map(ord, folded)).tobytes()


def _folded_alone(character: str) -> str | None:
    """Return the one character that this one folds to wherever it stands, if there is one and it is no longer."""
    folded = standardize(character, fold_case=True)
    if len(folded) != 1 or _may_combine(character) or _may_combine(folded):
        return None
    old_size, new_size = (len(text.encode("utf-8", "surrogatepass")) for text in (character, folded))
    return folded if new_size <= old_size else None


def _flags(character: str) -> int:
    """Return a character's flags. The last three mark texts that need Python to lower, standardize or fold them."""
    may_change = _may_combine(character) or standardize(character, fold_case=False) != character
    return (
        IS_ALNUM * (character.isalnum() or character == "_")
        | IS_SPACE * character.isspace()
        | IS_CAPITAL * (not character.isascii() and character.lower() != character)
        | MAY_CHANGE * may_change
        | FOLDS_WITH_CONTEXT * (_folded_alone(character) is None)
    )


def _role(character: str) -> int:
    """Return what a character does to the token that it stands in."""
    code = ord(character)
    category = unicodedata.category(character)
    if category[0] == "M" or code in SKIN_TONES:
        return ATTACHES
    if category[0] == "Z" or category in ("Cc", "Cs"):
        return SEPARATES
    if code in REGIONAL_INDICATORS:
        return IS_HALF_FLAG
    is_letter = character.isalnum() or character == "_"
    return CONTINUES_WORD if is_letter and not any(a <= code <= b for a, b in UNSPACED_SCRIPTS) else STANDS_ALONE


def standardize(text: str, *, fold_case: bool) -> str:
    """Return the form that all ways of typing a text share: no ligatures, full-width forms or invisible characters."""
    # NFKC would glue ™ to its word as letters, and make a mark of the acute accent that people type for an apostrophe.
    text = INVISIBLE.sub("", text).replace("™", " ™ ").replace("\u00b4", "'")
    text = compose(text, "NFKC")
    folded = text.casefold() if fold_case else text
    if "\u0307" in folded:
        folded = DOTTED_I.sub("i", folded)
    if folded != text:  # folding takes some letters apart
        folded = compose(folded, "NFKC")
    return folded.replace("\u2019", "'")


def compose(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Normalize in linear time. Python's own takes quadratic time over one long run of combining marks."""
    if len(text) <= PIECE:
        return unicodedata.normalize(form, text)
    if unicodedata.is_normalized(form, text):
        return text
    pieces = []
    start = 0
    while start < len(text):
        end = start + PIECE
        # No language stacks 30 marks, so only a run longer than that is cut.
        while end < min(start + PIECE + 30, len(text)) and _may_combine(unicodedata.normalize("NFKD", text[end])[0]):
            end += 1
        pieces.append(unicodedata.normalize(form, text[start:end]))
        start = end
    return "".join(pieces)


def _may_combine(character: str) -> bool:
    """Return whether normalization may join a character to the one before it."""
    return unicodedata.category(character)[0] == "M" or any(ord(character) in codes for codes in COMBINING_LETTERS)
