import type * as p from "hostler-client/protocol";

import type { ChatState } from "../../common/chat";
import { lookOfMode } from "../../common/permissions";
import { folderOf } from "../../common/sessions";
import { IconButton } from "../common/controls";
import { contextFill, quotaUse, sessionUse } from "../common/words";
import { Rules } from "./rules";

/** What `/status` shows. */
export function StatusCard({ state: { session, status, agentName }, close }: { state: ChatState; close: () => void }) {
  if (!session || !status) return null;
  const mode = lookOfMode(status.mode);
  const listed = (rules: p.Rule[] = []) => rules.length > 0 && <Rules rules={rules} />;
  const rows = {
    Agent: agentName,
    Folder: folderOf(session),
    Provider: status.provider_title + (status.is_fallback ? ", as a fallback" : ""),
    Model: status.model ?? "The provider's default",
    Effort: status.efforts.length > 0 && (status.effort ?? "The provider's default"),
    Mode: [mode.label, mode.description].filter(Boolean).join(". "),
    Allowed: listed(session.permissions?.allow),
    Denied: listed(session.permissions?.deny),
    Context: contextFill(status),
    Quota: status.quotas.map(quotaUse).join("\n"),
    Used: status.usage && sessionUse(status.usage),
  };
  return (
    <section class="status-card" aria-label="Status">
      <dl>
        {Object.entries(rows).map(
          ([name, value]) =>
            value && (
              <>
                <dt class="muted">{name}</dt>
                <dd class="wrapped">{value}</dd>
              </>
            ),
        )}
      </dl>
      <IconButton icon="close" label="Close the status" onClick={close} />
    </section>
  );
}
