import { useLayoutEffect, useState } from "preact/hooks";

import { type ComparisonState, type Diffs, isBusy } from "../../common/compare";
import { plural } from "../../common/format";
import { FailureBanner, useFailure } from "../common/banners";
import { Button, Icon } from "../common/controls";
import { mount } from "../common/mount";
import { TaskForm } from "./form";
import { host, onPush } from "./host";
import { SideBySide } from "./side-by-side";
import { Table } from "./table";

import "./compare.css";

function Compare() {
  const [state, setState] = useState<{ comparison?: ComparisonState }>();
  const [diffs, setDiffs] = useState<Diffs>({});
  const [failure, setFailure] = useFailure();
  useLayoutEffect(() => {
    void host.open();
    return onPush((push) => (push.type === "state" ? setState(push) : setDiffs(push.diffs)));
  }, []);

  // An error is about the last action, so the next one clears it.
  const onClick = ({ target }: Event) => target instanceof Element && target.closest("button") && setFailure(undefined);
  return (
    <main class={`sheet ${state?.comparison ? "wide" : ""}`} onClick={onClick}>
      <h1>Compare Providers</h1>
      {failure && <FailureBanner text={failure} dismiss={() => setFailure(undefined)} />}
      {state && (state.comparison ? <Results comparison={state.comparison} diffs={diffs} /> : <TaskForm />)}
    </main>
  );
}

function Results({ comparison, diffs }: { comparison: ComparisonState; diffs: Diffs }) {
  const { task, entries, applied } = comparison;
  const running = entries.some((entry) => isBusy(entry) || entry.check?.type === "pending");
  const chosen = entries.find(({ provider }) => provider === applied?.provider);
  return (
    <>
      <p class="task">{task.prompt}</p>
      {task.check && (
        <p class="muted">
          Check: <code>{task.check}</code>
        </p>
      )}
      <Table comparison={comparison} diffs={diffs} />
      <div class="buttons">
        {applied && chosen && (
          <span class="with-icon" role="status">
            <Icon name={applied.undone ? "discard" : "pass"} tone={applied.undone ? "" : "success"} />
            {applied.undone ? "The apply is undone." : `Applied ${plural(applied.files, "file")} from ${chosen.title}.`}
          </span>
        )}
        {chosen?.hasSession && !applied?.undone && <Button onClick={() => host.undo()}>Undo</Button>}
        {running && <Button onClick={() => host.stop()}>Stop All</Button>}
        <Button onClick={() => host.finish()}>{applied ? "New Comparison" : "Discard All…"}</Button>
      </div>
      <SideBySide entries={entries.filter(({ hasSession }) => hasSession)} diffs={diffs} />
    </>
  );
}

mount(<Compare />);
