import { useLayoutEffect, useState } from "preact/hooks";

import { messageOf } from "../../common/bridge";
import type { ChatState } from "../../common/chat";
import { Banner, Button, IconButton } from "../common/controls";
import { sent } from "./composer/draft";
import { host, onPush } from "./host";

/** Shows a lost connection, Restricted Mode, or the last action that failed. */
export function Banners({ state: { connection, trusted } }: { state: ChatState }) {
  const [failure, setFailure] = useState<string>();
  useLayoutEffect(() => {
    addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      setFailure(messageOf(event.reason));
    });
    sent.addEventListener("sent", () => setFailure(undefined));
    return onPush((push) => {
      if (push.type === "failure") setFailure(push.message);
      else if (push.type === "history") setFailure(undefined);
    });
  }, []);
  return (
    <>
      {connection.type === "starting" && <Banner kind="info" text="Starting the server…" />}
      {connection.type === "reconnecting" && <Banner kind="info" text="The server ended. Reconnecting…" />}
      {"message" in connection && (
        <Banner kind="error" text="The hostler server is not running.">
          <Button kind="link" onClick={() => host.run("showSetup")}>
            Open Setup
          </Button>
        </Banner>
      )}
      {!trusted && (
        <Banner kind="warning" text="No agent starts in Restricted Mode.">
          <Button kind="link" onClick={() => host.run("manageTrust")}>
            Manage Trust
          </Button>
        </Banner>
      )}
      {failure && (
        <Banner kind="error" text={failure}>
          <IconButton icon="close" label="Dismiss" onClick={() => setFailure(undefined)} />
        </Banner>
      )}
    </>
  );
}
