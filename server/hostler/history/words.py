"""How text is split for the search index, and what a query matches.

SQLite's own tokenizers either take a Chinese sentence for one word, or find nothing shorter than three characters.
"""

import re
import unicodedata

from hostler.store import Term

# Scripts in which spaces do not part the words: Thai to Burmese, Khmer, Japanese, Chinese, and Korean with its endings.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# The vowel signs of India's scripts are not in \w.
_WORD = re.compile(f"(?:[^\\W_{_UNSPACED}]++|[\u0900-\u0963\u0966-\u0dff]++)++")
_TOKEN_CHARS = 32
_CAMEL_CASE_REST = re.compile(r"(?<=[a-z])(?=([A-Z][a-z][A-Za-z0-9]{0,30}))")
# Accents, the vowel points of Hebrew and Arabic, and characters that take no room.
_IGNORED = re.compile(
    "[\xad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200b-\u200f\ufe00-\ufe0f\ufeff]"
)
_PLAIN = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "’": "'"}  # noqa: RUF001
# Normalizing a run of combining marks takes quadratic time, so it is done in pieces, which end at a space if they can.
_PIECE = re.compile(r".{1,256}\S{0,64}", re.DOTALL)
_OPENING = "\"'`([‘“„«「『¿¡"  # noqa: RUF001
_CLOSING = "\"'`)]“”»」』.,;:!?。、"
_TO_FULLWIDTH = 0xFEE0
_SNIPPET_CHARS = 160
_SNIPPET_LEAD = 40


def fold(text: str) -> str:
    """Without letter case, accents and variant forms."""
    if text.isascii():
        return text.lower()
    return "".join(map(_fold_piece, _PIECE.findall(text)))


def _fold_piece(text: str) -> str:
    text = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return unicodedata.normalize("NFC", text)


def tokens_of(text: str) -> str:
    """Its words, the rest of each camelCase word from each capital on, pairs of unspaced characters, and symbols."""
    folded = fold(text)
    tokens = [word[:_TOKEN_CHARS] for word in _WORD.findall(folded)]
    tokens += map(str.lower, _CAMEL_CASE_REST.findall(text))
    for run in _UNSPACED_RUN.findall(folded):
        # The last is a single character, so each character begins a token.
        tokens += (run[at : at + 2] for at in range(len(run)))
    return " ".join(dict.fromkeys([*tokens, *sorted(_symbols(folded))]))


def _symbols(text: str) -> set[str]:
    """FTS5 would drop those in ASCII."""
    symbols = (char for char in set(text) if not char.isalnum() and not char.isspace())
    return {chr(ord(char) + _TO_FULLWIDTH) if char.isascii() else char for char in symbols}


class Query:
    """The index narrows the search to the texts that have `terms`, and `snippet` decides."""

    def __init__(self, text: str) -> None:
        self._words = [word.lstrip(_OPENING).rstrip(_CLOSING) or word for word in fold(text).split()]
        self.terms = {term for word in self._words for term in _terms(word)}

    def snippet(self, text: str) -> str | None:
        """One line of the text around the longest word, or None unless it has all the words."""
        folded = fold(text)
        if not all(word in folded for word in self._words):
            return None
        word = max(self._words, key=len)
        whole = re.search(rf"{re.escape(word)}(?<![^\W_].{{{len(word)}}})", folded, re.DOTALL)
        start = max(0, _unfolded_offset(text, whole.start() if whole else folded.find(word)) - _SNIPPET_LEAD)
        end = start + _SNIPPET_CHARS
        return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")


def _terms(word: str) -> list[Term]:
    terms = [Term(found[0][:_TOKEN_CHARS], is_prefix=found.end() == len(word)) for found in _WORD.finditer(word)]
    for run in _UNSPACED_RUN.findall(word):
        terms += [Term(run[at : at + 2], is_prefix=False) for at in range(len(run) - 1)] or [Term(run, is_prefix=True)]
    return terms or [Term(symbol, is_prefix=False) for symbol in _symbols(word)]


def _unfolded_offset(text: str, offset: int) -> int:
    """About where in `text` lies what is at `offset` once it is folded."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if (length := len(fold(text[low:middle]))) <= offset:
            low, offset = middle, offset - length
        else:
            high = middle
    return low
