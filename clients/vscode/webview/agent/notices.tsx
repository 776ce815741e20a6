/** What the form says above its buttons. */
import type { Draft, Values } from "../../common/agent-form";
import { hasConflict, merged } from "../../common/config-edits";
import { splitMessage } from "../../common/messages";
import { changedKeys } from "../../common/objects";
import { Banner, Button, Details } from "../common/controls";
import { useProblems } from "./problems";
import type { Schema } from "./schema";
import { FIELDS } from "./shared-fields";

function titleOf(key: string): string {
  return (FIELDS as Partial<Record<string, Schema>>)[key]?.title ?? key;
}

interface ChangedProps {
  draft: Draft;
  stored: Values;
  onMerge: (draft: Draft) => void;
}

export function ChangedElsewhere({ draft, stored, onMerge }: ChangedProps) {
  const keys = changedKeys(draft.base, stored);
  if (keys.length === 0) return null;
  const named = keys.includes("provider") ? keys.filter((key) => key !== "provider_config") : keys;
  const changed = `This agent has been changed elsewhere: ${named.map(titleOf).join(", ")}.`;
  const button = (text: string, winner: "draft" | "stored") => (
    <Button kind="link" onClick={() => onMerge({ base: stored, values: merged(draft, stored, winner) })}>
      {text}
    </Button>
  );
  return hasConflict(draft, stored) ? (
    <Banner kind="warning" text={`${changed} That conflicts with your edits, so choose which to keep.`}>
      {button("Keep Theirs", "stored")}
      {button("Keep Mine", "draft")}
    </Banner>
  ) : (
    <Banner kind="warning" text={changed}>
      {button("Update the Form", "stored")}
    </Banner>
  );
}

/** The problems that have no field on the page. */
export function Unplaced() {
  const lines = useProblems("").map(({ path, message }) => {
    const key = path.split("/")[1];
    return key ? `${titleOf(key)}: ${message}` : message;
  });
  return lines.length > 0 ? <Banner kind="error" text={lines.join("\n")} /> : null;
}

export function Failure({ message }: { message: string }) {
  const { summary, details } = splitMessage(message);
  return (
    <>
      <Banner kind="error" text={summary} />
      <Details text={details} />
    </>
  );
}
