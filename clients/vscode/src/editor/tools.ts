/**
 * What the model can ask the editor. Only the user's own selection is quoted. All else names places, which the model
 * reads with its CLI's tools, and so under that CLI's own rules.
 */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { describeDiagnostic } from "./diagnostics";
import type { SessionFiles } from "./session-files";

const MAX_LINES = 200;
const MAX_SELECTION_CHARS = 20_000;

export interface ToolContext {
  files: SessionFiles;
  /** The editor that was used last. While the chat has the focus, VS Code calls none active. */
  lastEditor?: vscode.TextEditor;
}

interface EditorTool {
  description: string;
  properties: Record<string, unknown>;
  required?: string[];
  /** The server has checked the input against the schema. */
  run: (context: ToolContext, input: never) => Promise<string>;
}

interface SymbolAt {
  path: string;
  line: number;
  symbol: string;
}

const PATH = { type: "string", description: "A file, relative to the workspace." };
const SYMBOL_AT = {
  properties: {
    path: PATH,
    line: { type: "integer", minimum: 1, description: "A line that has the symbol. The first is 1." },
    symbol: { type: "string", minLength: 1, description: "Its name, as written on that line." },
  },
  required: ["path", "line", "symbol"],
};

export const TOOLS: Record<string, EditorTool> = {
  editor_diagnostics: {
    description:
      "The errors and warnings that the user's editor shows now, from its compilers and linters, for one file or for " +
      "all. Most of those check only the files that are open.",
    properties: { path: PATH },
    run: diagnostics,
  },
  editor_open_files: {
    description:
      'The files that are open in the user\'s editor, with the cursor or the selected text. Use it to learn what "this" or "here" means.',
    properties: {},
    run: openFiles,
  },
  editor_definitions: {
    description: "Where a symbol is defined in the workspace, by the editor's language support.",
    ...SYMBOL_AT,
    run: (context, at: SymbolAt) => locations("vscode.executeDefinitionProvider", context, at),
  },
  editor_references: {
    description: "Where a symbol is used in the workspace, by the editor's language support.",
    ...SYMBOL_AT,
    run: (context, at: SymbolAt) => locations("vscode.executeReferenceProvider", context, at),
  },
};

export const TOOL_SPECS: p.ClientTool[] = Object.entries(TOOLS).map(
  ([name, { description, properties, required }]) => ({
    name,
    description,
    input_schema: { type: "object", properties, required },
    optional: true,
  }),
);

async function diagnostics({ files }: ToolContext, { path }: { path?: string }): Promise<string> {
  const only = path ? await files.find(path) : undefined;
  const byFile = only ? [[only, vscode.languages.getDiagnostics(only)] as const] : vscode.languages.getDiagnostics();
  const all = byFile.flatMap(([uri, found]) => found.map((diagnostic) => ({ uri, diagnostic })));
  const shown = await files.readable(
    all.filter(({ diagnostic }) => diagnostic.severity !== vscode.DiagnosticSeverity.Hint),
  );
  const lines = shown
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity)
    .map(({ file, diagnostic }) => {
      const what = file.withheld ? "a problem, whose message is withheld" : describeDiagnostic(diagnostic);
      return `${file.name}:${positionOf(diagnostic.range.start)}: ${what}`;
    });
  return listOf(
    lines,
    "The editor shows no problems in the files that you may read. It may not have checked those that are not open.",
  );
}

async function openFiles({ files, lastEditor }: ToolContext): Promise<string> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const open = await files.readable(
    tabs.flatMap(({ input, isDirty }) => (input instanceof vscode.TabInputText ? [{ uri: input.uri, isDirty }] : [])),
  );
  const editors = [lastEditor, ...vscode.window.visibleTextEditors];
  const entries = open.map(({ uri, isDirty, file }) => {
    const editor = editors.find((each) => each?.document.uri.toString() === uri.toString());
    const isActive = editor !== undefined && editor === lastEditor;
    const notes = [isActive && "active", isDirty && "has unsaved changes", editor && selectionOf(editor, file)];
    return { isActive, text: [file.name, ...notes.filter(Boolean)].join(", ") };
  });
  const lines = entries.sort((a, b) => Number(b.isActive) - Number(a.isActive)).map(({ text }) => text);
  return listOf([...new Set(lines)], "No file of the workspace is open.");
}

function selectionOf({ document, selection }: vscode.TextEditor, { withheld }: p.ReadableFile): string {
  if (selection.isEmpty) return `cursor at ${positionOf(selection.active)}`;
  const where = `selected from ${positionOf(selection.start)} to ${positionOf(selection.end)}`;
  if (withheld) return `${where} (the text is withheld, since the file may hold secrets)`;
  const text = document.getText(selection);
  const rest = text.length > MAX_SELECTION_CHARS ? "\n[The rest is left out.]" : "";
  return `${where}:\n<selection>\n${text.slice(0, MAX_SELECTION_CHARS)}${rest}\n</selection>`;
}

async function locations(command: string, { files }: ToolContext, at: SymbolAt): Promise<string> {
  const document = await vscode.workspace.openTextDocument(await files.find(at.path));
  type Found = (vscode.Location | vscode.LocationLink)[] | undefined;
  const found = (await vscode.commands.executeCommand<Found>(command, document.uri, findSymbol(document, at))) ?? [];
  const places = found.map((each) =>
    "targetUri" in each ? { uri: each.targetUri, range: each.targetSelectionRange ?? each.targetRange } : each,
  );
  const lines = (await files.readable(places.map(({ uri, range }) => ({ uri, range })))).map(
    ({ file, range }) => `${file.name}:${positionOf(range.start)}`,
  );
  return listOf(
    lines,
    "The editor finds none in the workspace. It may lack support for this language, or still be loading it.",
  );
}

/** Models count columns badly, so they name the symbol. Of `a.b`, the last part is meant. */
function findSymbol(document: vscode.TextDocument, { path, line, symbol }: SymbolAt): vscode.Position {
  const text = line <= document.lineCount ? document.lineAt(line - 1).text : "";
  const start = text.search(new RegExp(`(?<!\\w)${symbol.replace(/\W/g, "\\$&")}(?!\\w)`));
  if (start < 0) {
    const cause = document.isDirty ? " The file has unsaved changes there, which may have moved it." : "";
    throw new Error(`Line ${line} of ${path} does not have ${symbol} in the editor.${cause}`);
  }
  return new vscode.Position(line - 1, start + symbol.length - 1);
}

function positionOf({ line, character }: vscode.Position): string {
  return `${line + 1}:${character + 1}`;
}

function listOf(lines: string[], ifEmpty: string): string {
  const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more`] : [];
  return [...lines.slice(0, MAX_LINES), ...rest].join("\n") || ifEmpty;
}
