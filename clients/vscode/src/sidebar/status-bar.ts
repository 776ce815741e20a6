import * as vscode from "vscode";

import { plural } from "../../common/format";
import type { Services } from "../services";

interface Content {
  icon: string;
  text: string;
  tooltip: string;
  command: string;
  urgent?: boolean;
}

export function createStatusBar(services: Services): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  item.name = "hostler";
  const draw = () => {
    const { icon, text, tooltip, command, urgent } = contentOf(services);
    item.text = `$(${icon}) ${text}`;
    item.tooltip = tooltip;
    item.command = command;
    item.accessibilityInformation = { label: `hostler: ${tooltip}`, role: "button" };
    item.backgroundColor = urgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  };
  draw();
  item.show();
  return vscode.Disposable.from(item, services.catalog.onChange(draw), services.server.onState(draw));
}

function contentOf({ server, catalog }: Services): Content {
  const { state } = server;
  if (state.type === "missing" || state.type === "failed") {
    return { icon: "warning", text: "hostler", tooltip: "The server is not running", command: "hostler.showSetup" };
  }
  if (state.type !== "ready") {
    return { icon: "sync~spin", text: "hostler", tooltip: "Starting the server", command: "hostler.showLog" };
  }
  const waiting = catalog.withStatus("waiting").length;
  if (waiting) {
    const tooltip = `${plural(waiting, "session")} waiting for an answer`;
    return { icon: "bell-dot", text: `${waiting} waiting`, tooltip, command: "hostler.openWaiting", urgent: true };
  }
  const running = catalog.withStatus("running").length;
  const command = "hostler.openSession";
  return running
    ? { icon: "loading~spin", text: `${running} working`, tooltip: `${plural(running, "session")} working`, command }
    : { icon: "hubot", text: "hostler", tooltip: "Open a session", command };
}
