import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";

import { ConnectionError, HostlerError } from "./errors.js";
import { ERROR_CODES, type ErrorData, LIMITS, type MethodTable } from "./protocol.js";

const STDERR_TAIL = 2000;
const EXIT_PATIENCE_MS = 10_000;
const DRAIN_PATIENCE_MS = 1000;

export interface ProcessOptions {
  /** The server's whole environment. Default: that of this process. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Gets what the server writes to stderr. */
  onLog?: (text: string) => void;
}

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: ErrorData };
}

/** One server process: JSON-RPC on its stdio, a message a line. */
export class Connection {
  /** Resolves, with the reason, once the process has ended. */
  readonly ended: Promise<ConnectionError>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #pending = new Map<number, { resolve: (result: unknown) => void; reject: (error: unknown) => void }>();
  #lastId = 0;
  #stderr = "";
  #end?: ConnectionError;

  constructor(
    [program, ...args]: readonly string[],
    private readonly options: ProcessOptions,
    private readonly onNotification: (method: string, params: unknown) => void,
  ) {
    if (!program) throw new ConnectionError("The server command is empty.");
    const child = (this.#child = spawn(program, args, { env: options.env, cwd: options.cwd, windowsHide: true }));
    child.stdin.on("error", () => undefined); // A broken pipe is reported as the exit that follows it.
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.#log(text));

    // Not readline, which also breaks lines at U+2028 and U+2029.
    let partial = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const [first = "", ...rest] = text.split("\n");
      const lines = [partial + first, ...rest];
      partial = lines.pop() ?? "";
      for (const line of lines) this.#receive(line);
    });

    this.ended = new Promise<ConnectionError>((resolve) => {
      child.on("error", ({ message, code }: NodeJS.ErrnoException) =>
        resolve(new ConnectionError(`Cannot run ${program}: ${message}`, code)),
      );
      const exited = () => {
        const how = child.signalCode ?? `exit code ${String(child.exitCode)}`;
        resolve(new ConnectionError(`The server (${program}) ended with ${how}.\n${this.#stderr}`.trim()));
      };
      child.on("close", exited);
      // A process that it left, such as ssh's control master, can hold the pipes open.
      child.on("exit", () => setTimeout(exited, DRAIN_PATIENCE_MS).unref());
    }).then((end) => {
      this.#end = end;
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      for (const { reject } of this.#pending.values()) reject(end);
      return end;
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  async call<M extends keyof MethodTable>(
    method: M,
    params: MethodTable[M]["params"],
    signal?: AbortSignal,
  ): Promise<MethodTable[M]["result"]> {
    signal?.throwIfAborted();
    if (this.#end) throw this.#end;
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    const cancel = () => {
      this.#send({ method: "$/cancelRequest", params: { id } });
      this.#pending.get(id)?.reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancel);
    try {
      const result = await new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
      return result as MethodTable[M]["result"];
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Closes its stdin, on which a server stops by itself, and kills one that does not. */
  async close(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), EXIT_PATIENCE_MS);
    await this.ended;
    clearTimeout(timer);
  }

  #send(message: Message): void {
    const line = JSON.stringify({ jsonrpc: "2.0", ...message });
    // The server cannot read the id of such a request, so its refusal would match no call.
    if (Buffer.byteLength(line) > LIMITS.max_message_bytes || nestsDeeper(message, LIMITS.max_nesting)) {
      const limits = `${String(LIMITS.max_message_bytes)} bytes and ${String(LIMITS.max_nesting)} levels`;
      throw new HostlerError(ERROR_CODES.too_large, `A request may have at most ${limits}.`, { type: "too_large" });
    }
    this.#child.stdin.write(line + "\n");
  }

  #receive(line: string): void {
    const message = parse(line);
    if (message?.method) {
      this.onNotification(message.method, message.params);
    } else if (message?.id) {
      const { error, result } = message;
      const call = this.#pending.get(message.id);
      if (error) call?.reject(new HostlerError(error.code, error.message, error.data));
      else call?.resolve(result);
    } else {
      this.#log(line + "\n"); // Such as the greeting of a remote shell.
    }
  }

  #log(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL);
    this.options.onLog?.(text);
  }
}

function parse(line: string): Message | null {
  try {
    return JSON.parse(line) as Message | null;
  } catch {
    return null;
  }
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}
