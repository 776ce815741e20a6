"""What each key does, beyond the usual ones of a line editor."""

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from ..app_thread import on_ctrl_z
from .editor import Editor

HELP = {
    "Enter": "Send. During a turn, steer it",
    "Ctrl-J, Alt-Enter, \\ Enter": "Begin a new line",
    "Esc, Ctrl-C": "Interrupt the turn",
    "Shift+Tab": "Next mode",
    "Ctrl-O": "Choose the model",
    "Ctrl-T": "Next effort",
    "@": "Attach a file or an image",
    "Up, Ctrl-R": "Recall or search earlier prompts",
    "Ctrl-G": "Write the prompt in $VISUAL or $EDITOR",
    "Ctrl-D": "Leave",
}


def key_bindings(editor: Editor) -> KeyBindings:
    keys = KeyBindings()
    in_draft = Condition(lambda: editor.buffer is editor.draft)
    has_menu = Condition(lambda: bool(editor.menu.options))

    keys.add("s-tab")(lambda _: editor.act("mode"))
    keys.add("c-o", filter=Condition(lambda: not editor.picker))(lambda _: editor.act("model"))
    keys.add("c-t")(lambda _: editor.act("effort"))
    keys.add("c-r", filter=in_draft)(lambda _: editor.search_history())
    keys.add("c-d", filter=Condition(lambda: not editor.buffer.text))(lambda _: editor.act("ctrl-d"))
    keys.add("c-g", filter=in_draft)(lambda _: editor.edit_elsewhere())
    keys.add("backspace", filter=in_draft)(lambda _: editor.backspace())
    keys.add("<bracketed-paste>")(lambda event: editor.paste(event.data))
    keys.add("c-z")(on_ctrl_z)

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        if event.data.startswith("\x1b"):  # With Shift or Ctrl, on a terminal that tells them apart.
            new_line(event)
        else:
            editor.enter()

    @keys.add("c-j")
    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        if in_draft():
            editor.draft.newline(copy_margin=False)

    @keys.add("tab")
    def _(event: KeyPressEvent) -> None:
        if in_draft() and has_menu():
            editor.complete()
        elif has_menu():
            editor.menu.move(1)
        else:
            editor.go_to_question()

    @keys.add("up")
    @keys.add("c-p")
    def _(event: KeyPressEvent) -> None:
        if has_menu():
            editor.menu.move(-1)
        elif in_draft():
            editor.draft.auto_up()
            editor.close_menu()

    @keys.add("down")
    @keys.add("c-n")
    def _(event: KeyPressEvent) -> None:
        if has_menu():
            editor.menu.move(1)
        elif in_draft():
            editor.draft.auto_down()
            editor.close_menu()

    @keys.add("escape")
    def _(event: KeyPressEvent) -> None:
        if editor.picker:
            editor.close_picker(None)
        elif has_menu():
            editor.close_menu()
        elif editor.buffer is editor.answer and editor.answer.text:
            editor.clear()
        else:
            editor.act("escape")

    @keys.add("c-c")
    def _(event: KeyPressEvent) -> None:
        if editor.picker:
            editor.close_picker(None)
        elif editor.buffer.text:
            editor.clear()
        else:
            editor.act("ctrl-c")

    return keys
