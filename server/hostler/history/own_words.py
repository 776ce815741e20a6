"""The user's own words, of a prompt that hostler gave to a CLI. The CLI keeps them with the handoff before them."""

import re

# Transcripts outlive a release, so these stay here even if the handoff's wording changes.
_OPENING = re.compile(
    r"(?:The host program adds this record of |The user has (?:undone|put back) an earlier turn's changes "
    r"|A program reads your last message of this turn\.)[^\n]*\n(?:[^`\n][^\n]*\n){0,2}(`{3,})\n"
)


def own_words(prompt: str) -> str:
    start = 0
    while (block := _OPENING.match(prompt, start)) and (end := prompt.find(f"\n{block[1]}", block.end() - 1)) >= 0:
        start = end + 1 + len(block[1])
        start += 2 if prompt.startswith("\n\n", start) else 0
    return prompt[start:]


def own_title(title: str | None) -> str:
    """Empty for a first prompt that was cut off within its handoff."""
    words = own_words(title or "")
    return "" if _OPENING.match(words) else words
