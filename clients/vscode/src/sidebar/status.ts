import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

interface Look {
  label: string;
  icon: vscode.ThemeIcon;
}

function look(label: string, icon: string, color?: string): Look {
  return { label, icon: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined) };
}

const LOOKS: Partial<Record<string, Look>> = {
  starting: look("Starting", "loading~spin"),
  idle: look("Ready", "circle-filled", "charts.green"),
  running: look("Working", "loading~spin", "progressBar.background"),
  waiting: look("Needs your answer", "bell-dot", "list.warningForeground"),
  stopped: look("Stopped", "circle-outline", "descriptionForeground"),
} satisfies Record<p.SessionStatus, Look>;

export function lookOf({ status }: p.Session): Look {
  return LOOKS[status] ?? look(status, "circle-outline");
}
