import { useLayoutEffect } from "preact/hooks";

import type { ChatState } from "../../common/chat";
import { FailureBanner, RestrictedBanner, useFailure } from "../common/banners";
import { Banner, Button } from "../common/controls";
import { sent } from "./composer/draft";
import { host, onPush } from "./host";

/** Shows a lost connection, Restricted Mode, or the last action that failed. */
export function Banners({ state: { connection, trusted } }: { state: ChatState }) {
  const [failure, setFailure] = useFailure();
  useLayoutEffect(() => {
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
      {!trusted && <RestrictedBanner manageTrust={() => host.run("manageTrust")} />}
      {failure && <FailureBanner text={failure} dismiss={() => setFailure(undefined)} />}
    </>
  );
}
