import { useLayoutEffect, useState } from "preact/hooks";

import { messageOf } from "../../common/bridge";
import type { SetupState } from "../../common/setup";
import { RestrictedBanner } from "../common/banners";
import { Banner, Button, Icon } from "../common/controls";
import { mount } from "../common/mount";
import { host, onPush } from "./host";
import { Providers } from "./providers";
import { ServerCard } from "./server";

import "./setup.css";

function Setup() {
  const [state, setState] = useState<SetupState>();
  const [checking, setChecking] = useState(false);
  const [failure, setFailure] = useState<string>();

  async function check(): Promise<void> {
    setChecking(true);
    setFailure(undefined);
    await host.check().catch((error: unknown) => setFailure(messageOf(error)));
    setChecking(false);
  }

  useLayoutEffect(() => {
    void check();
    return onPush(setState);
  }, []);

  if (!state) return null;
  return (
    <main class="sheet">
      <h1>Set up hostler</h1>
      <p class="muted">One server runs your coding agents, with the CLIs and logins that you already have.</p>
      {!state.trusted && <RestrictedBanner manageTrust={() => host.run("manageTrust")} />}
      <h2>Server</h2>
      <ServerCard state={state} />
      {state.connection.type === "ready" && (
        <>
          <div class="heading">
            <h2>Providers</h2>
            <Button kind="link" icon={checking ? "loading" : "refresh"} disabled={checking} onClick={check}>
              Check again
            </Button>
          </div>
          {failure ? <Banner kind="error" text={failure} /> : <Providers state={state} />}
          <h2>No account yet?</h2>
          <div class="row">
            <Icon name="beaker" />
            <p class="row-body">
              The mock plays a turn with tools, a plan and an approval. It runs nothing and changes no file.
            </p>
            <Button disabled={!state.trusted} onClick={() => host.run("tryMock")}>
              Take the Tour
            </Button>
          </div>
        </>
      )}
    </main>
  );
}

mount(<Setup />);
