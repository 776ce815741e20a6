import type * as p from "hostler-client/protocol";

import type { FileAttachment } from "../../../common/chat";
import { capitalized } from "../../../common/format";
import { Button, IconButton } from "../../common/controls";
import { host } from "../host";
import { focusComposer } from "./focus";
import { Picker } from "./picker";

interface Props {
  status?: p.SessionStatusResult;
  busy: boolean;
  canSend: boolean;
  send: () => unknown;
  attach: (files: FileAttachment[]) => void;
}

export function Toolbar({ status, busy, canSend, send, attach }: Props) {
  const choice = [status?.provider_title, status?.model, status?.is_fallback && "fallback"].filter(Boolean).join(" · ");
  return (
    <div class="toolbar">
      <IconButton
        icon="attach"
        label="Attach a file"
        onClick={() => host.pickFiles().then(attach).finally(focusComposer)}
      />
      {status && (
        <Picker command="model" action="Switch provider or model" value={choice}>
          {status.model && <span class="if-wide">{status.provider_title} · </span>}
          {status.model ?? status.provider_title}
          {status.is_fallback && " · fallback"}
        </Picker>
      )}
      {status && status.efforts.length > 0 && (
        <Picker command="effort" action="Set effort" value={status.effort ?? "default"}>
          {capitalized(status.effort ?? "effort")}
        </Picker>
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
        onClick={() => (focusComposer(), void send())}
      />
    </div>
  );
}
