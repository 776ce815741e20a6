/** The state of the connection to the server. */
export type ConnectionState =
  | { type: "starting"; installStep?: string }
  | { type: "ready" }
  | { type: "reconnecting" }
  /** There is no server, and the extension can install its own. */
  | { type: "missing"; message: string; installFailed?: boolean }
  | { type: "failed"; message: string };
