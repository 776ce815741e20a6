import type { ComponentChildren } from "preact";

import type { SetupCommand, SetupState } from "../../common/setup";
import { Button, Icon, Prose } from "../common/controls";
import { host } from "./host";

export function ServerCard({ state: { connection, server, installFolder } }: { state: SetupState }) {
  if (connection.type === "ready" && server) return <Running server={server} />;
  if (connection.type === "missing") {
    return connection.installFailed ? <InstallFailed message={connection.message} /> : <Offer folder={installFolder} />;
  }
  if (connection.type === "failed") {
    return (
      <Card icon="error" tone="error" title="Not running" action={["Try Again", "restartServer"]}>
        <pre class="reason">{connection.message}</pre>
      </Card>
    );
  }
  if (connection.type === "starting" && connection.installStep) {
    return (
      <Card icon="loading" title="Installing…" action={["Cancel", "cancelInstall"]}>
        <p class="muted" role="status">
          {connection.installStep}
        </p>
      </Card>
    );
  }
  return <Card icon="loading" title="Starting…" />;
}

function Running({ server }: { server: NonNullable<SetupState["server"]> }) {
  const title = (
    <>
      hostler <span class="muted">{server.version}</span>
    </>
  );
  if (server.upgradeProblem) {
    return (
      <Card icon="warning" tone="warning" title={title} action={["Try Again", "restartServer"]}>
        <p>The new server could not be installed, so the earlier one runs. Some features may not work with it.</p>
        <Reason message={server.upgradeProblem} />
      </Card>
    );
  }
  return (
    <Card icon="pass-filled" tone="success" title={title}>
      {server.own && <p class="muted">Installed by the extension, and upgraded with it.</p>}
      <p class="muted">
        Runs as <code>{server.command}</code>
      </p>
      <p class="muted">
        Keeps its data in <code>{server.home}</code>
        {server.remote && ", on another machine. Workspaces and providers are that machine's."}
      </p>
    </Card>
  );
}

function Offer({ folder }: { folder: string }) {
  return (
    <Card icon="cloud-download" title="Not installed yet" action={["Install Server", "installServer"]}>
      <p>
        The extension carries the server, and can install it for you and upgrade it from then on. That needs Python 3.11
        or later, and pip downloads the packages that the server uses.
      </p>
      <p class="muted">
        It goes into <code>{folder}</code>. Your Python and your PATH stay as they are.
      </p>
      <p class="muted">If you have hostler elsewhere, or on another machine, set its command.</p>
    </Card>
  );
}

function InstallFailed({ message }: { message: string }) {
  return (
    <Card icon="error" tone="error" title="The install failed" action={["Try Again", "installServer"]}>
      <Reason message={message} />
    </Card>
  );
}

function Reason({ message }: { message: string }) {
  const [summary = "", ...output] = message.split("\n");
  return (
    <>
      <p role="alert">
        <Prose text={summary} />
      </p>
      {output.length > 0 && <pre class="reason">{output.join("\n")}</pre>}
    </>
  );
}

interface CardProps {
  icon: string;
  tone?: string;
  title: ComponentChildren;
  action?: [label: string, command: SetupCommand];
  children?: ComponentChildren;
}

function Card({ icon, tone, title, action, children }: CardProps) {
  return (
    <section class="row" aria-label="Server">
      <Icon name={icon} tone={tone} />
      <div class="row-body">
        <h3>{title}</h3>
        {children}
        <div class="buttons">
          {action && (
            <Button kind={icon === "loading" ? "secondary" : "primary"} onClick={() => host.run(action[1])}>
              {action[0]}
            </Button>
          )}
          <Button onClick={() => host.run("openSettings")}>Set Command…</Button>
          <Button onClick={() => host.run("showLog")}>Show Log</Button>
        </div>
      </div>
    </section>
  );
}
