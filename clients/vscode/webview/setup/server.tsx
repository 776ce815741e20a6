import type { SetupState } from "../../common/setup";
import { Button, Icon } from "../common/controls";
import { Command } from "./command";
import { host } from "./host";

export function ServerCard({ state: { connection, server } }: { state: SetupState }) {
  const failed = "message" in connection;
  const ready = connection.type === "ready" && server;
  return (
    <section class="row" aria-label="Server">
      <Icon
        name={ready ? "pass-filled" : failed ? "error" : "loading"}
        tone={ready ? "success" : failed ? "error" : ""}
      />
      <div class="row-body">
        {ready ? (
          <>
            <h3>
              hostler <span class="muted">{server.version}</span>
            </h3>
            <p class="muted">
              Runs as <code>{server.command}</code>
            </p>
            <p class="muted">
              Keeps its data in <code>{server.home}</code>
              {server.remote && ", on another machine. Workspaces and providers are that machine's."}
            </p>
          </>
        ) : connection.type === "missing" ? (
          <>
            <h3>Not installed</h3>
            <p>{connection.message}</p>
            <p>It needs Python 3.11 or later. Run this in a clone of the hostler repository:</p>
            <Command text="pipx install ." />
            <p class="muted">If it is installed elsewhere, or on another machine, set its command.</p>
          </>
        ) : connection.type === "failed" ? (
          <>
            <h3>Not running</h3>
            <pre class="reason">{connection.message}</pre>
          </>
        ) : (
          <h3>Starting…</h3>
        )}
        <div class="buttons">
          {failed && (
            <Button kind="primary" onClick={() => host.run("restartServer")}>
              Try Again
            </Button>
          )}
          <Button onClick={() => host.run("openSettings")}>Set Command…</Button>
          <Button onClick={() => host.run("showLog")}>Show Log</Button>
        </div>
      </div>
    </section>
  );
}
