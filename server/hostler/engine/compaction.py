"""What a provider is asked when it cannot shorten its conversation itself."""

from hostler import sdk

_REQUEST = (
    "The host program is about to replace this conversation with your summary of it. Write that summary now, in at "
    "most 1,500 words, and use no tool. Keep the user's goals and standing instructions, what was decided and why, "
    "the files that matter, and what is left to do."
)

NOTHING_TO_COMPACT = "There is nothing to compact yet."
NO_SUMMARY = "The model gave no summary, so the conversation is kept as it was."


def summary_prompt(instructions: str) -> sdk.Prompt:
    wishes = f"The user asks this of the summary: {instructions}" if instructions else ""
    return sdk.Prompt(f"{_REQUEST}\n\n{wishes}".strip())
