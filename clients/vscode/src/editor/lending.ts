/** Which sessions get the editor's tools. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { folderOf } from "../../common/sessions";
import { isInside, realPath } from "../folders";
import type { Server } from "../server/server";
import { TOOL_SPECS, TOOLS } from "./tools";

export function lendsTools(): boolean {
  return vscode.workspace.getConfiguration().get("hostler.editorTools", true);
}

/** They serve only a folder whose files this window shows, which those of a worktree or a remote server are not. */
function toolsFor(server: Server, folder?: string): p.ClientTool[] | undefined {
  const canFilter = server.client?.info.methods.includes("session/readable");
  if (!(folder && lendsTools() && canFilter) || server.remote) return undefined;
  const own = realPath(folder);
  const shown = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => realPath(uri.fsPath));
  return shown.some((each) => isInside(each, own) || isInside(own, each)) ? TOOL_SPECS : undefined;
}

/** Tools that are given later would restart the provider that the spawn has warmed. */
export async function toolsForSpawn(server: Server, { worktree, workspace, config, agent_id }: p.SessionSpawnParams) {
  await server.ready();
  if (worktree) return undefined;
  const agentConfig = agent_id ? (await server.configRead({ agent_id })).agent.config : config;
  return toolsFor(server, workspace ?? agentConfig?.workspace);
}

export function isLentByThisWindow(server: Server, session: p.Session): boolean {
  return session.tools_client_id !== undefined && session.tools_client_id === server.client?.info.client_id;
}

/** The patch that gives a session the tools that it should have from this window. Another app's tools stay. */
export function toolsPatch(server: Server, session: p.Session): { tools?: p.ClientTool[] | null } {
  if (session.tools?.some(({ name }) => !(name in TOOLS))) return {};
  const tools = toolsFor(server, folderOf(session));
  if (tools) return isLentByThisWindow(server, session) ? {} : { tools };
  return session.tools ? { tools: null } : {};
}
