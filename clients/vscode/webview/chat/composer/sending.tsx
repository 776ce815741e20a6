import { useState } from "preact/hooks";

import type { UnknownCommand } from "../../../common/chat";
import { chatCommandOf } from "../../../common/slash";
import { Banner, Button } from "../../common/controls";
import { useRefuseIfHeld } from "../held";
import { host } from "../host";
import type { DraftBox } from "./draft";
import { focusComposer } from "./focus";

/** Runs the draft as one of the chat's commands, or sends it. An unknown `/word` is sent only the second time. */
export function useSending(draft: DraftBox, showStatus: () => void) {
  const refuseIfHeld = useRefuseIfHeld();
  const [refused, setRefused] = useState<UnknownCommand & { text: string }>();
  const unknown = refused?.text === draft.text ? refused : undefined;

  async function send(steer: boolean): Promise<void> {
    const command = chatCommandOf(draft.text);
    if (command) {
      const { name, word } = command;
      return draft.spendText(() => (name === "status" ? showStatus() : host.runSlash(name, word)));
    }
    refuseIfHeld();
    await draft.submit(async (message) => {
      const refusal = await host.send(message, { steer, checkCommand: !unknown });
      setRefused(refusal && { ...refusal, text: message.text });
      return !refusal;
    });
  }
  return { send, unknown };
}

interface WarningProps {
  unknown: UnknownCommand;
  draft: DraftBox;
  send: () => unknown;
}

export function UnknownCommandWarning({ unknown: { name, suggestions }, draft, send }: WarningProps) {
  const correct = (suggestion: string) => draft.change({ text: draft.text.replace(/\/\S+/, () => `/${suggestion}`) });
  return (
    <Banner kind="warning" text={`There is no command /${name}. Enter sends it as a message.`}>
      {suggestions.map((suggestion) => (
        <Button kind="link" onClick={() => (focusComposer(), correct(suggestion))}>
          Use /{suggestion}
        </Button>
      ))}
      <Button kind="link" onClick={() => (focusComposer(), send())}>
        Send Anyway
      </Button>
    </Banner>
  );
}
