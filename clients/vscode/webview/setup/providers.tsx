import type { ProviderRow, SetupState } from "../../shared/setup";
import { Button, Icon, Prose } from "../common/controls";
import { Command } from "./command";
import { host } from "./host";

/** Those that are ready, those that lack something, and those with no CLI of their own. */
const rank = ({ problem, version }: ProviderRow) => (problem ? 1 : version ? 0 : 2);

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
  const { name, title, version, installed, problem, auth, note, cure } = provider;
  const lack = installed ? "Not logged in." : "Not installed.";
  const status = cure
    ? `${lack}${remote ? " Run this on the server's machine:" : ""}`
    : (problem ?? auth?.source ?? (version ? "Ready." : provider.description));
  const fix = installed ? "Log In" : "Install";
  return (
    <section class="row" aria-label={title}>
      {problem ? (
        <Icon name={installed ? "warning" : "circle-large"} tone={installed ? "warning" : "muted"} />
      ) : (
        <Icon name="pass-filled" tone="success" label="Ready" />
      )}
      <div class="row-body">
        <h3>
          {title} <span class="muted">{version}</span>
        </h3>
        <p class="muted">
          <Prose text={[status, note].filter(Boolean).join(" · ")} />
        </p>
        {cure && <Command text={cure} />}
      </div>
      {cure && !remote && (
        <Button label={`${fix}: ${title}`} title="Runs the command in a terminal" onClick={() => host.cure(name)}>
          {fix}
        </Button>
      )}
      {!problem &&
        (version ? (
          <Button kind="primary" label={`New Session: ${title}`} disabled={!trusted} onClick={() => host.start(name)}>
            New Session
          </Button>
        ) : (
          <Button label={`New Agent: ${title}`} disabled={!trusted} onClick={() => host.configure(name)}>
            New Agent…
          </Button>
        ))}
    </section>
  );
}
