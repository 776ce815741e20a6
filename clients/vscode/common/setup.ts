/** What the set-up page and the extension say to each other. */
import type * as p from "hostler-client/protocol";

import type { ConnectionState } from "./connection";

export interface ProviderRow extends Omit<p.ProviderInfo, "config_schema"> {
  description?: string;
  needsForm: boolean;
  /** The command that installs it or logs it in, if that is what it lacks. */
  fixCommand?: string;
}

export interface SetupState {
  connection: ConnectionState;
  server?: { command: string; version: string; home: string; remote: boolean; own: boolean; upgradeProblem?: string };
  /** Where the extension installs its own server. */
  installFolder: string;
  trusted: boolean;
  /** Absent while they are being checked. */
  providers?: ProviderRow[];
}

export type SetupCommand =
  "installServer" | "cancelInstall" | "restartServer" | "openSettings" | "showLog" | "manageTrust" | "tryMock";

export interface SetupActions {
  /** Checks the providers again, and pushes the state. */
  check(): Promise<void>;
  run(command: SetupCommand): Promise<void>;
  copy(text: string): Promise<void>;
  runFix(provider: string): void;
  start(provider: string): Promise<void>;
  configure(provider: string): Promise<void>;
}
