import type * as p from "hostler-client/protocol";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { FormSetup, Values } from "../../common/agent-form";
import { messageOf } from "../../common/bridge";
import { plural } from "../../common/format";
import { vscode } from "../common/bridge";
import { Banner, Button } from "../common/controls";
import { Choice, Fallbacks } from "./choice";
import { Fields, withField } from "./field";
import { Frame, Section } from "./frame";
import { host } from "./host";
import { TextInput } from "./inputs";
import { BoardContext, useProblems } from "./problems";
import { FIELDS } from "./shared-fields";

const VALIDATE_AFTER_MS = 300;

type Key = keyof typeof FIELDS;

export function Form({ setup: { agent, defaults, providers, remote } }: { setup: FormSetup }) {
  const unsaved = (vscode.getState() as { edit?: { base: Values; values: Values } } | undefined)?.edit;
  // The base is kept over a reload. A fresh one would make saving undo what others have changed meanwhile.
  const [base] = useState<Values>(unsaved?.base ?? { ...(agent?.config ?? defaults) });
  const [values, setValues] = useState(unsaved?.values ?? base);
  const [edited, setEdited] = useState(unsaved !== undefined);
  const [problems, setProblems] = useState<p.Problem[]>([]);
  const [failure, setFailure] = useState<string>();
  const [saving, setSaving] = useState(false);
  const [fields] = useState(() => new Map<string, number>());
  const form = useRef<HTMLFormElement>(null);

  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
  useLayoutEffect(() => {
    vscode.setState({ agentId: agent?.agent_id, edit: edited ? { base, values } : undefined });
  }, [values]);
  useEffect(() => {
    let current = edited || agent !== undefined;
    const validate = () =>
      host.validate(values).then(
        (found) => current && setProblems(found),
        () => undefined,
      );
    const timer = setTimeout(() => current && void validate(), VALIDATE_AFTER_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [values]);

  function onChange(next: Values): void {
    if (next.provider !== values.provider) setProblems([]);
    setValues(next);
    setEdited(true);
  }

  const fail = (error: unknown) => setFailure(messageOf(error));

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    setSaving(true);
    setFailure(undefined);
    await host.save(values, base).then(setProblems, fail);
    setSaving(false);
    setTimeout(() => form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
  }

  const pick = (...keys: Key[]) => (
    <Fields
      fields={Object.fromEntries(keys.map((key) => [key, FIELDS[key]]))}
      path=""
      values={values}
      onChange={onChange}
    />
  );
  const section = (title: string, keys: Key[], children: ComponentChildren = pick(...keys)) => (
    <Section title={title} paths={keys.map((key) => `/${key}`)} open={keys.some((key) => key in values)}>
      {children}
    </Section>
  );
  const setWorkspace = (workspace: unknown) => onChange(withField(values, "workspace", workspace));
  const shared = { providers, values, onChange };

  return (
    <BoardContext.Provider value={{ problems, fields }}>
      <form ref={form} onSubmit={(event) => void save(event)}>
        <div class="sheet">
          <h1>{agent ? (agent.config.name ?? "Edit Agent") : "New Agent"}</h1>
          <p class="muted">
            {agent
              ? "Changes apply from the next turn."
              : "An agent keeps its settings, persona and memory across sessions."}
          </p>
          {agent && (
            <nav class="links" aria-label="The agent's files">
              <Button kind="link" icon="person" onClick={() => host.follow("openPersona")}>
                Persona
              </Button>
              <Button kind="link" icon="book" onClick={() => host.follow("openMemory")}>
                Memory
              </Button>
              <Button kind="link" icon="eye" onClick={() => host.follow("previewContext")}>
                Preview context
              </Button>
            </nav>
          )}
          {pick("name")}
          <Frame
            path="/workspace"
            label={remote ? "Workspace on the server" : "Workspace"}
            description={FIELDS.workspace.description}
          >
            {(control) => (
              <div class="beside">
                <TextInput
                  schema={FIELDS.workspace}
                  control={control}
                  value={values.workspace}
                  onChange={setWorkspace}
                />
                {!remote && (
                  <Button onClick={() => host.browse().then((folder) => folder && setWorkspace(folder), fail)}>
                    Browse…
                  </Button>
                )}
              </div>
            )}
          </Frame>
          <Choice path="" {...shared} />
          {section("Instructions, skills and memory", ["agent_class", "include_directories", "skills", "memory"])}
          {section("Permissions and limits", ["permissions", "limits"])}
          {section("Tools", ["mcp_servers"])}
          {section("Environment and isolation", ["isolation", "env", "unset_env"])}
          {section("Worktrees", ["worktree"])}
          {section("When the provider fails", ["fallbacks"], <Fallbacks {...shared} />)}
        </div>
        <footer>
          <div class="sheet">
            <Unplaced failure={failure} />
            <div class="buttons">
              <button type="submit" class="primary" disabled={saving}>
                {agent ? "Save" : "Create Agent"}
              </button>
              <Button onClick={() => host.cancel()}>Cancel</Button>
              {problems.length > 0 && <span class="error">{plural(problems.length, "problem")}</span>}
            </div>
          </div>
        </footer>
      </form>
    </BoardContext.Provider>
  );
}

function Unplaced({ failure }: { failure?: string }) {
  const lines = [failure, ...useProblems("").map(({ path, message }) => `${path} ${message}`.trim())].filter(Boolean);
  return lines.length > 0 ? <Banner kind="error" text={lines.join("\n")} /> : null;
}
