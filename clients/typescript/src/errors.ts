import type { ErrorData, ErrorType, FailureKind, TurnError } from "./protocol.js";
import type { Result } from "./session.js";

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

/** A turn did not complete. `result` is what it had done by then. */
export class TurnFailed extends Error {
  override readonly name = "TurnFailed";

  constructor(
    readonly result: Result<undefined>,
    readonly error?: TurnError,
  ) {
    super(error?.message ?? "The turn was interrupted.");
  }

  get kind(): FailureKind | "interrupted" {
    return this.error?.kind ?? "interrupted";
  }
}
