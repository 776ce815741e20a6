import type * as p from "hostler-client/protocol";
import { useLayoutEffect, useState } from "preact/hooks";

import type { ProviderOption, Task } from "../../common/compare";
import { vscode } from "../common/bridge";
import { Banner } from "../common/controls";
import { host } from "./host";

const MODES: [p.Mode | "", string][] = [
  ["", "As the folder's agent has them"],
  ["edit", "Edit files without asking"],
  ["full", "Do anything without asking"],
];

export function TaskForm() {
  const [options, setOptions] = useState<ProviderOption[]>();
  const [draft, setDraft] = useState((vscode.getState() ?? {}) as Partial<Task>);
  useLayoutEffect(() => void host.providers().then(setOptions), []);
  useLayoutEffect(() => vscode.setState(draft), [draft]);
  if (!options) return <Banner kind="info" text="Checking the providers…" />;

  const { prompt = "", check = "", mode } = draft;
  const providers = options
    .filter(({ name, ready }) => draft.providers?.includes(name) ?? ready)
    .map(({ name }) => name);
  const change = (part: Partial<Task>) => setDraft({ ...draft, ...part });
  const choose = (name: string, on: boolean) =>
    change({ providers: on ? [...providers, name] : providers.filter((each) => each !== name) });
  const submit = (event: Event) => {
    event.preventDefault();
    void host.start({ prompt, providers, check: check.trim() || undefined, mode });
  };

  return (
    <form class="task-form" onSubmit={submit}>
      <p class="muted">
        Each provider does the task in a worktree of its own. The workspace changes only when you apply one result.
      </p>
      <label for="task">Task</label>
      <textarea id="task" value={prompt} onInput={({ currentTarget }) => change({ prompt: currentTarget.value })} />
      <fieldset>
        <legend>Providers</legend>
        {options.map(({ name, title }) => (
          <label class="with-icon" key={name}>
            <input
              type="checkbox"
              checked={providers.includes(name)}
              onChange={({ currentTarget }) => choose(name, currentTarget.checked)}
            />
            {title}
          </label>
        ))}
      </fieldset>
      <label for="check">Check</label>
      <input
        id="check"
        type="text"
        placeholder="Optional: a command that runs in each worktree afterwards, such as make test"
        value={check}
        onInput={({ currentTarget }) => change({ check: currentTarget.value })}
      />
      <label for="mode">Permissions</label>
      <select
        id="mode"
        value={mode ?? ""}
        onChange={({ currentTarget }) => change({ mode: (currentTarget.value as p.Mode | "") || undefined })}
      >
        {MODES.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
      </select>
      <div class="buttons">
        <button type="submit" class="primary" disabled={!prompt.trim() || providers.length < 2}>
          Start
        </button>
        {providers.length < 2 && <span class="muted">Choose at least two providers.</span>}
      </div>
    </form>
  );
}
