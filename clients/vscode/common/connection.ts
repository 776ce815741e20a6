/** How the extension stands with its server. */
export type ConnectionState =
  | { type: "starting" }
  | { type: "ready" }
  | { type: "reconnecting" }
  | { type: "missing"; message: string }
  | { type: "failed"; message: string };
