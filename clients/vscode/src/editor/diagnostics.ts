/** A diagnostic in words, and the quick fix that takes it to the chat. */
import * as vscode from "vscode";

const MAX_MESSAGE_CHARS = 1000;

export function describeDiagnostic({ severity, message, source, code }: vscode.Diagnostic): string {
  const origin = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
  const kind = ["error", "warning"][severity] ?? "problem";
  return `${kind}: ${message.slice(0, MAX_MESSAGE_CHARS)}${origin && ` (${origin})`}`;
}

/** The argument of `hostler.fixProblems`. */
export interface Problems {
  uri: vscode.Uri;
  /** The whole lines that they are on. */
  lines: vscode.Range;
  prompt: string;
}

export function offerQuickFix(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, _, context) {
      const diagnostics = context.diagnostics.filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint);
      if (diagnostics.length === 0) return [];
      const action = new vscode.CodeAction("Fix with hostler", vscode.CodeActionKind.QuickFix);
      action.diagnostics = diagnostics;
      action.command = {
        command: "hostler.fixProblems",
        title: action.title,
        arguments: [problemsOf(document, diagnostics)],
      };
      return [action];
    },
  };
  const kinds = { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] };
  return vscode.languages.registerCodeActionsProvider([{ scheme: "file" }, { scheme: "untitled" }], provider, kinds);
}

function problemsOf(document: vscode.TextDocument, diagnostics: vscode.Diagnostic[]): Problems {
  const { start, end } = diagnostics.map(({ range }) => range).reduce((all, range) => all.union(range));
  const lines = document.validateRange(new vscode.Range(start.line, 0, end.line + 1, 0));
  // The file is named by its attachment, which in a worktree stands for the agent's copy.
  const prompt = diagnostics.map((each) => `Fix this ${describeDiagnostic(each)}`).join("\n");
  return { uri: document.uri, lines, prompt };
}
