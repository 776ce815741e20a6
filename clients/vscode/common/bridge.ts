/** The messages between a page and the extension: calls with their answers, and pushes. */

export type Actions<T> = { [Name in keyof T]: (...args: never[]) => unknown };

export interface Call {
  /** The nonce of the page that calls. */
  page?: string;
  id: number;
  name: string;
  args: unknown[];
}

export type ToPage<Push> = { id: number; result?: unknown; error?: string } | { push: Push };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
