/** A page's side of the messages to and from the extension. */
import type { Actions, Call, ToPage } from "../../common/bridge";

declare function acquireVsCodeApi(): {
  postMessage(call: Call): void;
  /** What the page last saved. It lasts over a reload of the window. */
  getState(): unknown;
  setState(state: unknown): void;
};

type Remote<A extends Actions<A>> = {
  [Name in keyof A]: (...args: Parameters<A[Name]>) => Promise<Awaited<ReturnType<A[Name]>>>;
};

export const vscode = acquireVsCodeApi();

const pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
const listeners = new Set<(push: never) => void>();
const page = document.currentScript?.nonce;
let lastId = 0;

addEventListener("message", ({ data, origin }: MessageEvent<ToPage<never>>) => {
  if (origin !== window.origin) return;
  if ("push" in data) return listeners.forEach((listener) => listener(data.push));
  const call = pending.get(data.id);
  pending.delete(data.id);
  if (data.error === undefined) call?.resolve(data.result);
  else call?.reject(new Error(data.error));
});

function call(name: string, args: unknown[]): Promise<unknown> {
  const id = ++lastId;
  // A message is JSON, in which a missing argument would become null.
  vscode.postMessage({ page, id, name, args: args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1) });
  return new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
}

export function connect<A extends Actions<A>, Push = never>() {
  const host = new Proxy({} as Remote<A>, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        call(name, args),
  });
  function onPush(listener: (push: Push) => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return { host, onPush };
}
