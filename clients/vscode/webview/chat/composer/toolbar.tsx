import type { ChatState, FileAttachment } from "../../../common/chat";
import { capitalized } from "../../../common/format";
import { Button, Icon, IconButton } from "../../common/controls";
import { host } from "../host";
import { journal } from "../model/journal";
import { focusComposer } from "./focus";

interface Props {
  state: ChatState;
  busy: boolean;
  canSend: boolean;
  send: () => unknown;
  attach: (files: FileAttachment[]) => void;
}

export function Toolbar({
  state: { session, providerTitle, capabilities, effort },
  busy,
  canSend,
  send,
  attach,
}: Props) {
  const { started } = journal.transcript;
  const model = session?.model ?? (started?.provider === session?.provider ? started?.model : undefined);
  const choice = [providerTitle, model].filter(Boolean).join(" · ");
  return (
    <div class="toolbar">
      <IconButton
        icon="attach"
        label="Attach a file"
        onClick={() => host.pickFiles().then(attach).finally(focusComposer)}
      />
      {session && (
        <button
          type="button"
          class="quiet picker"
          aria-label={`Switch provider or model: ${choice}`}
          title="Switch provider or model"
          onClick={() => void host.run("pickModel")}
        >
          <span>{choice}</span>
          <Icon name="chevron-down" />
        </button>
      )}
      {capabilities?.effort && (
        <button
          type="button"
          class="quiet picker effort"
          aria-label={`Set effort: ${effort ?? "default"}`}
          title="Set effort"
          onClick={() => void host.run("pickEffort")}
        >
          <span>{capitalized(effort ?? "effort")}</span>
          <Icon name="chevron-down" />
        </button>
      )}
      <span class="spacer" />
      {busy && (
        <IconButton icon="stop-circle" label="Interrupt" title="Interrupt (Escape)" onClick={() => host.interrupt()} />
      )}
      <Button
        kind="primary"
        icon="arrow-up"
        label="Send"
        title="Send (Enter)"
        disabled={!canSend}
        onClick={() => (focusComposer(), send())}
      />
    </div>
  );
}
