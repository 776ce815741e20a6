"""LSP's lifecycle and methods, and the native methods under `hostler/`."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

import trio
from lsprotocol import types
from pygls.uris import from_fs_path

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import RpcError
from hostler.rpc.dispatch import Handler
from hostler.rpc.errors import INVALID_REQUEST

from ..editor import Editor, Json
from ..methods import Methods
from ..refusals import invalid_params, refusal
from .commands import ACTION_KINDS, Commands
from .conversation import Conversations
from .documents import Documents
from .window import Window
from .wire import structure, unstructure

_ENCODINGS = ("utf-8", "utf-16", "utf-32")
_EDITOR_CHECK_SECONDS = 1


class LanguageServer:
    def __init__(self, editor: Editor) -> None:
        self.exit_code = 0
        self._connection = connection = editor.connection
        self._editor = editor
        self._stage: Literal["new", "running", "shut down"] = "new"
        self._takes_code_actions = False
        self._methods = Methods(
            connection, lambda name, params: connection.notify(f"hostler/{name}", params), greeted=True
        )
        connection.dispatcher.gate = self._gate

    def handlers(self) -> dict[str, Handler]:
        typed: dict[str, Callable[[Any], Awaitable[Any]]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._did_change,
            types.TEXT_DOCUMENT_DID_CLOSE: self._did_close,
            types.TEXT_DOCUMENT_CODE_ACTION: self._code_action,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._did_change_folders,
            types.WORKSPACE_EXECUTE_COMMAND: self._execute_command,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._cancel_progress,
        }
        return {
            **{f"hostler/{name}": handler for name, handler in self._methods.handlers().items()},
            **{name: _typed(name, method) for name, method in typed.items()},
            types.INITIALIZE: self._initialize,
            types.SHUTDOWN: self._shutdown,
            types.EXIT: self._exit,
        }

    def _gate(self, method: str) -> RpcError | None:
        if method == types.EXIT:
            return None
        if self._stage == "new" and method != types.INITIALIZE:
            return RpcError(types.ErrorCodes.ServerNotInitialized.value, "Call initialize first.")
        if self._stage == "shut down" or (self._stage == "running" and method == types.INITIALIZE):
            return RpcError(INVALID_REQUEST, f"The server is already {self._stage}.")
        return None

    async def _initialize(self, raw: Json) -> Any:
        # lsprotocol refuses an enum value from a later LSP, so it is shown only the capabilities that matter here.
        offered = raw.get("capabilities") or {}
        if not isinstance(offered, dict):
            raise invalid_params("capabilities must be an object.")
        wanted = {
            name: raw.get(name) for name in ("clientInfo", "processId", "rootPath", "rootUri", "workspaceFolders")
        }
        params = structure(wanted | {"capabilities": {"window": offered.get("window") or {}}}, types.InitializeParams)
        if not isinstance(settings := raw.get("initializationOptions") or {}, dict):
            raise invalid_params('initializationOptions must be an object, such as {"provider": "mock"}.')
        encoding = "utf-16"
        match offered:
            case {"general": {"positionEncodings": list(encodings)}}:
                encoding = next((each for each in encodings if each in _ENCODINGS), encoding)
        match offered:
            case {"textDocument": {"codeAction": {"codeActionLiteralSupport": dict()}}}:
                self._takes_code_actions = True

        window = params.capabilities.window or types.WindowClientCapabilities()
        if params.client_info and params.client_info.name == "helix":
            # It shows documents without saying so, and has one line for a message.
            window.show_document = types.ShowDocumentClientCapabilities(support=True)

        root_uri = params.root_uri or (params.root_path and from_fs_path(params.root_path))
        root = [types.WorkspaceFolder(root_uri, "root")] if root_uri else []
        self._documents = Documents(params.workspace_folders or root, encoding)
        self._window = Window(self._connection, window)
        self._conversations = Conversations(self._editor, self._window, settings)
        self._commands = Commands(self._editor, self._window, self._documents, self._conversations)
        self._stage = "running"
        # An editor on another machine has an id that means nothing here.
        if params.process_id and _is_running(params.process_id):
            self._connection.tasks.start_soon(self._exit_with, params.process_id)

        folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
        capabilities = types.ServerCapabilities(
            position_encoding=encoding,
            text_document_sync=types.TextDocumentSyncOptions(True, types.TextDocumentSyncKind.Incremental),
            code_action_provider=types.CodeActionOptions(ACTION_KINDS) if self._takes_code_actions else True,
            execute_command_provider=types.ExecuteCommandOptions(list(self._commands.table)),
            workspace=types.WorkspaceOptions(workspace_folders=folders),
        )
        return unstructure(types.InitializeResult(capabilities, types.ServerInfo("hostler", __version__)))

    async def _shutdown(self, raw: Json) -> None:
        self._stage = "shut down"

    async def _exit(self, raw: Json) -> None:
        self.exit_code = 0 if self._stage == "shut down" else 1
        self._connection.dispatcher.stop_reading()

    async def _exit_with(self, process_id: int) -> None:
        """Stdin does not end while something else that the editor started holds it."""
        while _is_running(process_id):
            await trio.sleep(_EDITOR_CHECK_SECONDS)
        self._connection.dispatcher.stop_reading()

    async def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._documents.put_text_document(params.text_document)

    async def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if self._documents.is_open(params.text_document.uri):
            for change in params.content_changes:
                self._documents.update_text_document(params.text_document, change)

    async def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.remove_text_document(params.text_document.uri)

    async def _did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            self._documents.remove_folder(folder.uri)
        for folder in params.event.added:
            self._documents.add_folder(folder)

    async def _code_action(self, params: types.CodeActionParams) -> list[Any]:
        only = tuple(f"{_name(kind)}.".lstrip(".") for kind in params.context.only or [""])
        actions = [one for one in self._commands.actions(params) if f"{_name(one.kind)}.".startswith(only)]
        return [unstructure(action if self._takes_code_actions else action.command) for action in actions]

    async def _execute_command(self, params: types.ExecuteCommandParams) -> Json | None:
        try:
            return await self._commands.execute(params)
        except (p.HostlerError, RpcError) as error:
            # Some editors only log the error of a command.
            self._window.say(error.message, types.MessageType.Error)
            if isinstance(error, RpcError):
                raise
            raise refusal(error) from None

    async def _cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        for conversation in self._conversations.by_id.values():
            if params.token in conversation.turns:
                with suppress(p.HostlerError):
                    await conversation.interrupt(str(params.token))


def _typed(name: str, method: Callable[[Any], Awaitable[Any]]) -> Handler:
    params_type: Any = types.METHOD_TO_TYPES[name][2]

    async def handle(raw: Json) -> Any:
        return await method(structure(raw, params_type))

    return handle


def _name(kind: types.CodeActionKind | str | None) -> str | None:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except (OSError, OverflowError):
        return False
    return True
