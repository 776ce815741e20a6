import type { ErrorData, ErrorType } from "./protocol.js";

/** The server refused a request. The message tells a person what to do. */
export class HostlerError extends Error {
  override readonly name = "HostlerError";

  constructor(
    readonly code: number,
    message: string,
    readonly data?: ErrorData,
  ) {
    super(message);
  }

  /** Absent for JSON-RPC's own errors. */
  get type(): ErrorType | undefined {
    return this.data?.type;
  }
}

/** The server did not start, or ended before it answered. The request may or may not have taken effect. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";

  constructor(
    message: string,
    /** The system's reason, when the command could not be run: `ENOENT` if it does not exist. */
    readonly code?: string,
  ) {
    super(message);
  }
}
