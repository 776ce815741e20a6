"""One tool call, put together from its updates."""

import json
import shlex

from hostler import protocol as p
from hostler.sdk import Ask, Report, file_change

from .values import Json, at, object_at, objects_at, text_at, text_of

_KINDS: dict[str, p.ToolKind] = {
    "execute": "command",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "read": "read",
    "search": "search",
    "fetch": "search",
}


class Tool:
    def __init__(self, item_id: str) -> None:
        self.item_id = item_id
        self.fields: Json = {}
        self.acp_kind = ""
        """The first kind given: a permission request may describe the same call more vaguely."""
        self.denied = False
        self._diffs: list[Json] = []
        self._started = self.ended = False
        self._streamed = ""

    @property
    def kind(self) -> p.ToolKind:
        return _KINDS.get(self.acp_kind, "other")

    @property
    def approval_kind(self) -> p.ApprovalKind:
        return "plan" if self.acp_kind == "switch_mode" else self.kind

    @property
    def title(self) -> str:
        return text_at(self.fields, "title") or self.acp_kind or "tool"

    @property
    def command(self) -> str | None:
        command = at(self.fields, "rawInput", "command")
        if self.kind == "command" and isinstance(command, list):
            return shlex.join(map(str, command))
        return command if self.kind == "command" and isinstance(command, str) else None

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (text_of(each.get("content")) for each in objects_at(self.fields, "content"))))

    @property
    def paths(self) -> list[str]:
        return [text_at(each, "path") for each in objects_at(self.fields, "locations") + self._diffs]

    @property
    def exit_code(self) -> int | None:
        """ACP has no field for it. These are where agents put it."""
        codes = (at(self.fields, "rawOutput", *keys) for keys in (["exit_code"], ["exitCode"], ["metadata", "exit"]))
        return next((code for code in codes if type(code) is int), None)

    def update(self, update: Json) -> list[Report]:
        if self.ended:
            return []
        self._merge(update)
        status = text_at(self.fields, "status")
        if status == "pending" and "rawInput" in self.fields:
            return []  # The model may still be writing its arguments, and the title with them.
        reports = self.start()
        if status in ("completed", "failed"):
            reports.append(self._complete(failed=status == "failed"))
        elif update.get("sessionUpdate") == "tool_call_update" and self.text.startswith(self._streamed):
            # An update replaces the content, so output arrives as all of it so far.
            more, self._streamed = self.text[len(self._streamed) :], self.text
            if more:
                reports.append(p.ToolOutput(item_id=self.item_id, text=more))
        return reports

    def ask(self, call: Json) -> Ask:
        self._merge(call)
        command, changes, detail = self.command, self._changes(), self.text or None
        # A title alone is too little for `allow_session`: "Run" or "lookup" would cover every later call.
        same = [self.acp_kind, self.title, detail, self.paths, self.fields.get("rawInput"), call.get("_meta")]
        return Ask(
            kind=self.approval_kind,
            title=self.title,
            item_id=self.item_id,
            command=command,
            detail=detail,
            changes=changes,
            key=None if command or changes else json.dumps(same, sort_keys=True),
        )

    def start(self) -> list[Report]:
        if self._started:
            return []
        self._started = True
        raw = object_at(self.fields, "rawInput") or None
        return [p.ToolStarted(item_id=self.item_id, kind=self.kind, title=self.title, input=raw)]

    def _merge(self, update: Json) -> None:
        self.fields.update((key, value) for key, value in update.items() if value is not None)
        self.acp_kind = self.acp_kind or text_at(update, "kind")
        self._diffs = [each for each in objects_at(update, "content") if each.get("type") == "diff"] or self._diffs

    def _changes(self) -> list[p.FileChange] | None:
        def change(diff: Json) -> p.FileChange:
            after = None if self.acp_kind == "delete" else text_at(diff, "newText")
            # Agents give a new file's old text as "" as well as null.
            return file_change(text_at(diff, "path"), text_at(diff, "oldText") or None, after)

        return [change(diff) for diff in self._diffs] or None

    def _complete(self, failed: bool) -> p.ToolCompleted:
        raw, exit_code = self.fields.get("rawOutput"), self.exit_code
        status: p.ToolStatus = "denied" if self.denied else "failed" if failed or exit_code else "completed"
        completed = p.ToolCompleted(
            item_id=self.item_id,
            status=status,
            output=self.text or text_at(raw) or text_at(raw, "output") or None,
            exit_code=exit_code,
            changes=self._changes() if status == "completed" else None,
        )
        self.ended, self.fields, self._diffs, self._streamed = True, {}, [], ""
        return completed
