/** The state of the connection to the server. */
export type ConnectionState =
  | { type: "starting" }
  | { type: "ready" }
  | { type: "reconnecting" }
  | { type: "missing"; message: string }
  | { type: "failed"; message: string };
