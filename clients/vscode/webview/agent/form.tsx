import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Draft, FormSetup, FormState } from "../../common/agent-form";
import { messageOf } from "../../common/bridge";
import { hasConflict } from "../../common/config-edits";
import { plural } from "../../common/format";
import { isEqual } from "../../common/objects";
import { vscode } from "../common/bridge";
import { Banner, Button } from "../common/controls";
import { host, onPush } from "./host";
import { ChangedElsewhere, Failure, Unplaced } from "./notices";
import { useValidation, ValidationContext } from "./problems";
import { Sheet } from "./sheet";

const LINKS = [
  ["openInstructions", "note", "Instructions"],
  ["openPersona", "person", "Persona"],
  ["openMemory", "book", "Memory"],
  ["previewContext", "eye", "Preview context"],
] as const;

export function Form({ setup }: { setup: FormSetup }) {
  const [{ stored, providers }, setState] = useState<FormState>(setup);
  const [draft, setDraft] = useState(setup.draft);
  const [problems, refuse] = useValidation(draft.values);
  const [failure, setFailure] = useState<string>();
  const [saving, setSaving] = useState(false);
  const [fields] = useState(() => new Map<string, number>());
  const form = useRef<HTMLFormElement>(null);
  const isNew = !setup.subject.agentId;

  useLayoutEffect(() => {
    vscode.setState(setup.subject);
    // The user may have gone elsewhere while the form was loading.
    if (document.hasFocus()) form.current?.querySelector("input")?.focus();
    return onPush(setState);
  }, []);

  function change(next: Draft): void {
    setDraft(next);
    void host.keep(next);
  }

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    setSaving(true);
    setFailure(undefined);
    const request = stored ? host.update(draft) : host.create(draft.values);
    await request.then(refuse, (error: unknown) => setFailure(messageOf(error)));
    setSaving(false);
    setTimeout(() => form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
  }

  return (
    <ValidationContext.Provider value={{ problems, fields }}>
      <form ref={form} onSubmit={(event) => void save(event)}>
        <div class="sheet">
          <h1>{isNew ? "New Agent" : ((draft.base.name as string | undefined) ?? "Edit Agent")}</h1>
          <p class="muted">
            {isNew
              ? "An agent keeps its settings, persona and memory across sessions."
              : "Changes apply from the next turn."}
          </p>
          {stored && (
            <nav class="links" aria-label="The agent's files">
              {LINKS.map(([link, icon, text]) => (
                <Button kind="link" icon={icon} onClick={() => host.follow(link)}>
                  {text}
                </Button>
              ))}
            </nav>
          )}
          <Sheet
            key={draft.base} // Rows read their values once, so a merge draws them anew.
            providers={providers}
            remote={setup.remote}
            {...draft}
            onChange={(values) => change({ ...draft, values })}
          />
        </div>
        <footer>
          <div class="sheet">
            {stored && !saving && <ChangedElsewhere draft={draft} stored={stored} onMerge={change} />}
            {!stored && !isNew && (
              <Banner kind="warning" text="This agent has been deleted. You can make a new one with these settings." />
            )}
            <Unplaced />
            {failure && <Failure message={failure} />}
            <div class="buttons">
              <button type="submit" class="primary" disabled={saving || (stored && hasConflict(draft, stored))}>
                {stored ? "Save" : "Create Agent"}
              </button>
              <Button onClick={() => host.discard()}>
                {isEqual(draft.base, draft.values) ? "Cancel" : "Discard Edits"}
              </Button>
              {problems.length > 0 && <span class="error">{plural(problems.length, "problem")}</span>}
            </div>
          </div>
        </footer>
      </form>
    </ValidationContext.Provider>
  );
}
