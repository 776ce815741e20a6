"""What is being typed, and where: in the draft of a prompt, in the answer to a question, or in a picker's filter.

All of it runs in prompt_toolkit's thread.
"""

import re
import time
from collections.abc import Callable, Sequence

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from ..app_thread import encodable
from ..approvals import QUIET_SECONDS
from ..choices import Option
from ..screen import count
from .menu import Menu, completions, filtered, mention_at
from .messages import Action, Frame, Line, Picker, Question, Reply

# A question takes the keyboard only after this long on the screen.
_SHOWN_SECONDS = 0.4
_SHORT_PASTE_LINES = 10
_SHORT_PASTE_CHARACTERS = 2000
_PASTE_LABEL = re.compile(r"\[paste \d+: [\d,]+ lines?\]")


class Editor:
    def __init__(self, act: Callable[[Action], None], clock: Callable[[], float] = time.monotonic) -> None:
        self.act = act
        self.frame = Frame()
        self.draft = Buffer(on_text_changed=lambda _: self._draft_changed())
        self.answer = Buffer(multiline=False)
        self.filter = Buffer(multiline=False, on_text_changed=lambda _: self._filter_changed())
        self.question: Question | None = None
        self.picker: Picker | None = None
        self._clock = clock
        self._lines_sent = 0
        self._search: Picker | None = None
        """Of the history. It is the editor's own."""
        self._answering: str | None = None
        """The approval that has the keyboard. It keeps it from one of its questions to the next."""
        self._question_due = 0.0
        self._last_key = -QUIET_SECONDS
        self._picker_menu = Menu()
        self._completions: Menu | None = None
        self._is_in_mention = False
        self._pastes: dict[str, str] = {}
        """By the label that stands for each in the draft."""

    @property
    def buffer(self) -> Buffer:
        """The one that gets the keys."""
        if self.picker:
            return self.filter
        return self.answer if self.question and self.question.approval_id == self._answering else self.draft

    @property
    def is_sending(self) -> bool:
        return self._lines_sent > self.frame.lines_done

    @property
    def menu(self) -> Menu:
        if self.buffer is not self.draft:
            return self._picker_menu if self.picker else Menu()
        before_cursor = self.draft.document.text_before_cursor
        if self._completions is None:
            self._completions = completions(before_cursor, self.frame.commands, self.frame.files)
        return self._completions if before_cursor.endswith(self._completions.typed) else Menu()

    def show(self, frame: Frame) -> None:
        before, self.frame = self.frame, frame
        if frame.question is not before.question:
            self.question, self._question_due = frame.question, self._clock() + _SHOWN_SECONDS
            unsent = self.answer.text
            self.answer.reset(Document(frame.question.text if frame.question else ""))
            self._put_back([unsent] if " " in unsent.strip() else [])
        if frame.picker is not before.picker:
            self._open(frame.picker)
        if frame.files is not before.files:
            self._completions = None
        self._put_back(frame.returned)

    def note_key(self) -> None:
        self._last_key = self._clock()

    def let_question_in(self) -> None:
        """Never while the user types, or has typed and not sent: those keys are not meant as its answer."""
        if self._clock() >= self._last_key + QUIET_SECONDS and not (self.draft.text or self.picker):
            self.go_to_question()

    def go_to_question(self) -> None:
        """A Tab in a file's name is meant to complete it."""
        if self.question and self._clock() >= self._question_due and not self._is_in_mention:
            self._answering = self.question.approval_id

    def leave_question(self) -> None:
        self._answering = None

    def enter(self) -> None:
        menu = self.menu
        if self.picker:
            if menu.options:
                chosen = menu.options[menu.index]  # Two may look the same.
                self.close_picker(next(index for index, one in enumerate(self.picker.options) if one is chosen))
        elif self.question and self.buffer is self.answer:
            self.act(Reply(self.question, encodable(self.answer.text).strip()))
            self.question = None
            self.answer.reset()
        elif menu.options and menu.completion.lower() != menu.typed.lower():
            self.complete()
        elif self.draft.document.char_before_cursor == "\\" and self.draft.cursor_position:
            self.draft.delete_before_cursor()
            self.draft.newline(copy_margin=False)
        elif self.draft.text.strip():
            self._lines_sent += 1
            draft = encodable(self.draft.text).rstrip()
            self.act(Line(self.with_pastes(draft).rstrip(), draft))
            self.draft.reset(append_to_history=True)
            self._completions = None

    def paste(self, text: str) -> None:
        """A long one is shown as a label, so that the words around it stay in view."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = len(text.splitlines())
        if self.buffer is self.draft and (lines > _SHORT_PASTE_LINES or len(text) > _SHORT_PASTE_CHARACTERS):
            label = f"[paste {len(self._pastes) + 1}: {count(lines, 'line')}]"
            self._pastes[label], text = encodable(text), label
        self.buffer.insert_text(text)

    def backspace(self) -> None:
        """A paste's label goes as a whole. Half of one would be sent as text."""
        before = self.draft.document.text_before_cursor
        self.draft.delete_before_cursor(next((len(label) for label in self._pastes if before.endswith(label)), 1))

    def edit_elsewhere(self) -> None:
        self.draft.text = self.with_pastes(self.draft.text)
        self.draft.open_in_editor()

    def complete(self) -> None:
        menu = self.menu
        self.draft.delete_before_cursor(len(menu.typed))
        self.draft.insert_text(menu.completion + " ")

    def close_menu(self) -> None:
        self._completions = Menu()

    def clear(self) -> None:
        """A draft goes to the history, so that Up brings it back."""
        self.buffer.reset(append_to_history=self.buffer is self.draft)
        self._completions = None

    def search_history(self) -> None:
        prompts = dict.fromkeys(reversed(self.draft.history.get_strings()))
        self._search = Picker("Earlier prompt", [Option(prompt) for prompt in prompts], None)
        self._open(self._search)

    def close_picker(self, chosen: int | None) -> None:
        assert self.picker
        if self.picker is not self._search:
            self.act(Reply(self.picker, chosen))
        elif chosen is not None:
            self.draft.insert_text(self.picker.options[chosen].label)
        self.picker = None

    def with_pastes(self, text: str) -> str:
        return _PASTE_LABEL.sub(lambda label: self._pastes.get(label[0], label[0]), text)

    def _open(self, picker: Picker | None) -> None:
        self.picker = picker
        self.filter.reset()
        if picker:
            self._picker_menu = Menu(picker.options, picker.present or 0)

    def _put_back(self, texts: Sequence[str]) -> None:
        """Ahead of anything that has been typed since."""
        if texts:
            start = "\n".join(texts) + ("\n" if self.draft.text else "")
            self.draft.document = Document(start + self.draft.text, len(start) + self.draft.cursor_position)
            self.close_menu()

    def _filter_changed(self) -> None:
        if self.picker:
            self._picker_menu = Menu(filtered(self.picker.options, self.filter.text))

    def _draft_changed(self) -> None:
        self._completions = None
        was_in_mention, self._is_in_mention = (
            self._is_in_mention,
            bool(mention_at(self.draft.document.text_before_cursor)),
        )
        if self._is_in_mention and not was_in_mention:
            self.act("mention")
