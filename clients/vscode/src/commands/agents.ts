import { existsSync } from "node:fs";
import { join } from "node:path";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { baseName, plural } from "../../common/format";
import { deleteOrAsk } from "../changes/discard";
import { fileColumn } from "../columns";
import { localUri } from "../folders";
import { confirm, inert, shortList } from "../notify";
import type { AgentForms } from "../pages/agent-form";
import { isInTurn, sessionTitle } from "../server/catalog";
import type { Services } from "../services";

const INSTRUCTIONS = "AGENTS.md";

export function agentCommands(services: Services, forms: AgentForms): Record<string, (agent: p.Agent) => unknown> {
  const { server, catalog, documents } = services;

  return {
    editAgent: ({ agent_id }) => forms.open({ agentId: agent_id }),
    async cloneAgent(agent) {
      const value = `${catalog.agentName(agent)} copy`;
      const name = await vscode.window.showInputBox({ value, prompt: "The name of the copy", ignoreFocusOut: true });
      if (name !== undefined) await server.agentClone({ agent_id: agent.agent_id, patch: { name } });
    },
    deleteAgent: (agent) => deleteAgent(services, agent),
    async openInstructions(agent) {
      const path = await pickInstructions(services, agent);
      if (path) await showOrCreate(localUri(server, agent.folder, path));
    },
    openPersona: ({ folder }) => showOrCreate(localUri(server, folder, "instructions.prepend.md")),
    async openMemory({ folder, config }) {
      const uri = localUri(server, folder, "memory/index.md");
      const reason =
        config.memory === false
          ? "Memory is off for this agent."
          : "This agent has no memory yet. Its first session makes one.";
      if (existsSync(uri.fsPath)) await show(uri);
      else void vscode.window.showInformationMessage(reason);
    },
    async previewContext(agent) {
      const preview = await server.contextPreview({ agent_id: agent.agent_id });
      const uri = documents.ofText(`Context of ${catalog.agentName(agent).replaceAll("/", " ")}.md`, describe(preview));
      await show(uri);
    },
  };
}

function show(uri: vscode.Uri): Thenable<unknown> {
  return vscode.window.showTextDocument(uri, { viewColumn: fileColumn() });
}

async function showOrCreate(uri: vscode.Uri): Promise<void> {
  if (!existsSync(uri.fsPath)) await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  await show(uri);
}

async function deleteAgent({ server, catalog }: Services, agent: p.Agent): Promise<void> {
  const { agent_id } = agent;
  const sessions = catalog.sessionsOf(agent_id);
  const busy = sessions.filter(isInTurn);
  const detail = [
    ...shortList(busy.map((session) => `“${sessionTitle(session)}” is in a turn, which is interrupted.`)),
    `The agent's persona, memory and ${plural(sessions.length, "session")} are deleted for good.`,
    "Files in the workspace stay as they are.",
  ];
  if (!(await confirm(`Delete “${catalog.agentName(agent)}”?`, detail.join("\n"), "Delete"))) return;
  await Promise.all(busy.map(({ session_id }) => server.sessionStop({ session_id })));
  await deleteOrAsk((discard) => server.agentDelete({ agent_id, discard }));
}

/** The agent's own file, or one that it shares with others. It asks only when there is a choice. */
async function pickInstructions({ server }: Services, { agent_id, folder }: p.Agent): Promise<string | undefined> {
  const own = join(folder, INSTRUCTIONS);
  const { sources } = await server.contextPreview({ agent_id });
  const shared = sources.filter(({ path = "" }) => baseName(path) === INSTRUCTIONS && path !== own);
  if (shared.length === 0) return own;
  const items = [{ title: "Instructions for this agent", path: own }, ...shared].map(({ title, path }) => ({
    label: inert(title),
    path,
  }));
  const options = { placeHolder: `Which ${INSTRUCTIONS}?`, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.path;
}

function describe({ document, sources, skills, omitted }: p.ContextPreviewResult): string {
  const list = (title: string, lines: string[]) =>
    lines.length ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [];
  return [
    "<!-- The provider is given exactly the text below this comment.",
    ...list(
      "Sources",
      sources.map(({ title, path, bytes }) => `${path ?? title} (${plural(bytes, "byte")})`),
    ),
    ...list(
      "Skills",
      skills.map(({ name, path }) => `${name} (${path})`),
    ),
    ...list(
      "Left out",
      omitted.map(({ title, reason }) => `${title}: ${reason}`),
    ),
    "-->",
    document,
  ].join("\n");
}
