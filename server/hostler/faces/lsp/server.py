"""LSP's lifecycle and methods, and the native methods under `hostler/`."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, Literal

from lsprotocol import types
from pygls.uris import from_fs_path

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import RpcError
from hostler.rpc.dispatch import Handler, Lane, Request, Service
from hostler.rpc.errors import INVALID_REQUEST

from ..connection import Connection
from ..editor import Editor, Json
from ..errors import invalid_params, rpc_error_from
from ..serve import NativeFace
from .commands import ACTION_KINDS, Commands
from .conversation import Conversations
from .documents import Documents, path_of
from .window import Window
from .wire import plain, structure, unstructure

_ENCODINGS = ("utf-8", "utf-16", "utf-32")
_ANY_PATH = types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")


class LspFace(Service):
    def __init__(self, connection: Connection, wait_for_exit: Callable[[int], Awaitable[None]]) -> None:
        """`wait_for_exit` is given the editor's process id."""
        self.exit_code = 0
        self._connection = connection
        self._wait_for_exit = wait_for_exit
        self._editor = Editor(connection)
        self._native = NativeFace(connection, prefix="hostler/")
        self._stage: Literal["new", "running", "shut down"] = "new"
        self._takes_code_actions = False
        typed: dict[str, Callable[[Any], Awaitable[Any]]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._did_change,
            types.TEXT_DOCUMENT_DID_SAVE: self._did_save,
            types.TEXT_DOCUMENT_DID_CLOSE: self._did_close,
            types.TEXT_DOCUMENT_CODE_ACTION: self._code_action,
            types.WORKSPACE_DID_CREATE_FILES: self._did_create_or_delete,
            types.WORKSPACE_DID_DELETE_FILES: self._did_create_or_delete,
            types.WORKSPACE_DID_RENAME_FILES: self._did_rename,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._did_change_folders,
            types.WORKSPACE_EXECUTE_COMMAND: self._execute_command,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._cancel_progress,
        }
        self.handlers = {
            **self._native.handlers,
            **{name: _typed(name, method) for name, method in typed.items()},
            types.INITIALIZE: self._initialize,
            types.SHUTDOWN: self._shutdown,
            types.EXIT: self._exit,
        }

    def admit(self, method: str) -> None:
        if method == types.EXIT:
            return
        if self._stage == "new" and method != types.INITIALIZE:
            raise RpcError(types.ErrorCodes.ServerNotInitialized.value, "Call initialize first.")
        if self._stage == "shut down" or (self._stage == "running" and method == types.INITIALIZE):
            raise RpcError(INVALID_REQUEST, f"The server is already {self._stage}.")

    def lane_of(self, method: str, params: Json) -> Lane | None:
        return self._native.lane_of(method, params)

    async def _initialize(self, request: Request) -> Any:
        # lsprotocol is given only the capabilities that matter here, so that a malformed other one refuses no editor.
        raw = request.params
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
            # Helix can show documents but does not say so, and it shows only one line of a message.
            window.show_document = types.ShowDocumentClientCapabilities(support=True)

        root_uri = params.root_uri or (params.root_path and from_fs_path(params.root_path))
        root = [types.WorkspaceFolder(root_uri, "root")] if root_uri else []
        self._documents = Documents(params.workspace_folders or root, encoding)
        self._window = Window(self._connection, window)
        self._conversations = Conversations(self._editor, self._window, settings)
        self._commands = Commands(self._editor, self._window, self._documents, self._conversations)
        self._stage = "running"
        if params.process_id:
            self._connection.tasks.start_soon(self._exit_with, params.process_id)

        folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
        every_path = types.FileOperationRegistrationOptions([_ANY_PATH])
        operations = types.FileOperationOptions(did_create=every_path, did_rename=every_path, did_delete=every_path)
        capabilities = types.ServerCapabilities(
            position_encoding=encoding,
            text_document_sync=types.TextDocumentSyncOptions(True, types.TextDocumentSyncKind.Incremental, save=True),
            code_action_provider=types.CodeActionOptions(ACTION_KINDS) if self._takes_code_actions else True,
            execute_command_provider=types.ExecuteCommandOptions(list(self._commands.table)),
            workspace=types.WorkspaceOptions(workspace_folders=folders, file_operations=operations),
        )
        return unstructure(types.InitializeResult(capabilities, types.ServerInfo("hostler", __version__)))

    async def _shutdown(self, request: Request) -> None:
        self._stage = "shut down"

    async def _exit(self, request: Request) -> None:
        self.exit_code = 0 if self._stage == "shut down" else 1
        self._connection.exit()

    async def _exit_with(self, process_id: int) -> None:
        """Stdin does not end while something else that the editor started holds it."""
        await self._wait_for_exit(process_id)
        self._connection.exit()

    async def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._documents.put_text_document(params.text_document)

    async def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if self._documents.is_open(params.text_document.uri):
            for change in params.content_changes:
                self._documents.update_text_document(params.text_document, change)

    async def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.remove_text_document(params.text_document.uri)

    async def _did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        await self._report_saved([params.text_document.uri])

    async def _did_create_or_delete(self, params: types.CreateFilesParams | types.DeleteFilesParams) -> None:
        await self._report_saved(file.uri for file in params.files)

    async def _did_rename(self, params: types.RenameFilesParams) -> None:
        await self._report_saved(uri for file in params.files for uri in (file.old_uri, file.new_uri))

    async def _report_saved(self, uris: Iterable[str]) -> None:
        """These changes are the user's, so a running turn must not count them as its own."""
        paths = [path for uri in uris if (path := path_of(uri))]
        with suppress(p.HostlerError):
            await self._editor.api.undo.saved(p.WorkspaceSavedParams.model_construct(paths=paths))

    async def _did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            self._documents.remove_folder(folder.uri)
        for folder in params.event.added:
            self._documents.add_folder(folder)

    async def _code_action(self, params: types.CodeActionParams) -> list[Any]:
        only = tuple(f"{plain(kind)}.".lstrip(".") for kind in params.context.only or [""])
        actions = [one for one in self._commands.actions(params) if f"{plain(one.kind)}.".startswith(only)]
        return [unstructure(action if self._takes_code_actions else action.command) for action in actions]

    async def _execute_command(self, params: types.ExecuteCommandParams) -> Json | None:
        try:
            return await self._commands.execute(params)
        except (p.HostlerError, RpcError) as error:
            # Some editors only log the error of a command.
            self._window.say(error.message, types.MessageType.Error)
            if isinstance(error, RpcError):
                raise
            raise rpc_error_from(error) from None

    async def _cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        for conversation in list(self._conversations.by_id.values()):
            if params.token in conversation.turns:
                with suppress(p.HostlerError):
                    await self._editor.interrupt(conversation.id, str(params.token))


def _typed(name: str, method: Callable[[Any], Awaitable[Any]]) -> Handler:
    params_type: Any = types.METHOD_TO_TYPES[name][2]

    async def handle(request: Request) -> Any:
        return await method(structure(request.params, params_type))

    return handle
