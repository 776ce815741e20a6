import { existsSync } from "node:fs";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { plural } from "../../common/format";
import { deleteOrAsk } from "../changes/discard";
import { fileColumn } from "../columns";
import { localUri } from "../folders";
import { confirm } from "../notify";
import type { AgentForms } from "../pages/agent-form";
import type { Services } from "../services";

export function agentCommands(services: Services, forms: AgentForms): Record<string, (agent: p.Agent) => unknown> {
  const { server, catalog, documents } = services;

  const show = (uri: vscode.Uri) => vscode.window.showTextDocument(uri, { viewColumn: fileColumn() });

  return {
    editAgent: ({ agent_id }) => forms.open({ agentId: agent_id }),
    async cloneAgent(agent) {
      const value = `${catalog.agentName(agent)} copy`;
      const name = await vscode.window.showInputBox({ value, prompt: "The name of the copy" });
      if (name !== undefined) await server.agentClone({ agent_id: agent.agent_id, patch: { name } });
    },
    async deleteAgent(agent) {
      const sessions = plural(catalog.sessionsOf(agent.agent_id).length, "session");
      const detail = `Its persona, memory and ${sessions} are deleted for good. Files in the workspace stay as they are.`;
      if (await confirm(`Delete “${catalog.agentName(agent)}”?`, detail, "Delete")) {
        await deleteOrAsk((discard) => server.agentDelete({ agent_id: agent.agent_id, discard }));
      }
    },
    async openPersona({ folder }) {
      const uri = localUri(server, folder, "instructions.prepend.md");
      if (!existsSync(uri.fsPath)) await vscode.workspace.fs.writeFile(uri, new Uint8Array());
      await show(uri);
    },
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
