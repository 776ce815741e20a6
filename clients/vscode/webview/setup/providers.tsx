import type { ProviderRow, SetupState } from "../../common/setup";
import { Button, Icon, Prose } from "../common/controls";
import { Command } from "./command";
import { host } from "./host";

/** Those that are ready, those that lack something, and those with no CLI of their own. */
const rank = ({ problem, install_command }: ProviderRow) => (install_command ? Number(Boolean(problem)) : 2);

export function Providers({ state: { providers, server, trusted } }: { state: SetupState }) {
  if (!providers) {
    return (
      <div class="row">
        <Icon name="loading" /> Checking…
      </div>
    );
  }
  return providers
    .toSorted((a, b) => rank(a) - rank(b))
    .map((provider) => (
      <Provider key={provider.name} provider={provider} remote={server?.remote ?? false} trusted={trusted} />
    ));
}

function Provider({ provider, remote, trusted }: { provider: ProviderRow; remote: boolean; trusted: boolean }) {
  const { name, title, version, installed, problem, fixCommand, needsForm } = provider;
  const fix = installed ? "Log In" : "Install";
  return (
    <section class="row" aria-label={title}>
      {needsForm ? (
        <Icon name="plug" tone="muted" />
      ) : !problem ? (
        <Icon name="pass-filled" tone="success" label="Ready" />
      ) : installed ? (
        <Icon name="warning" tone="warning" />
      ) : (
        <Icon name="circle-large" tone="muted" />
      )}
      <div class="row-body">
        <h3>
          {title} <span class="muted">{version}</span>
        </h3>
        <p class="muted">
          <Prose text={statusOf(provider, remote)} />
        </p>
        {fixCommand && <Command text={fixCommand} />}
      </div>
      {needsForm ? (
        <Button label={`New Agent: ${title}`} disabled={!trusted} onClick={() => host.configure(name)}>
          New Agent…
        </Button>
      ) : !problem ? (
        <Button kind="primary" label={`New Session: ${title}`} disabled={!trusted} onClick={() => host.start(name)}>
          New Session
        </Button>
      ) : (
        fixCommand &&
        !remote && (
          <Button label={`${fix}: ${title}`} title="Runs the command in a terminal" onClick={() => host.runFix(name)}>
            {fix}
          </Button>
        )
      )}
    </section>
  );
}

function statusOf(
  { installed, problem, auth, note, fixCommand, needsForm, description }: ProviderRow,
  remote: boolean,
): string {
  if (needsForm) return description ?? "Ready.";
  if (fixCommand)
    return (installed ? "Not logged in." : "Not installed.") + (remote ? " Run this on the server's machine:" : "");
  return [problem ?? (auth ? `Uses ${auth.source}.` : "Ready."), note].filter(Boolean).join(" ");
}
