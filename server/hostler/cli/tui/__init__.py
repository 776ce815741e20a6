"""The chat on a terminal.

`chat` runs under trio and holds the session's state. `editor` runs in prompt_toolkit's thread and holds what is being
typed. They share nothing but the messages in `messages`.
"""
