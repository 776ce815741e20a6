import type * as p from "hostler-client/protocol";
import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";

export interface Board {
  problems: p.Problem[];
  /** The paths that have a field on the page, each with its number of fields. */
  fields: Map<string, number>;
}

export const BoardContext = createContext<Board>({ problems: [], fields: new Map() });

export function isUnder(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}/`);
}

/** The problems for which this is the nearest field. At "" they are those with no field. */
export function useProblems(path: string): p.Problem[] {
  const { problems, fields } = useContext(BoardContext);
  useLayoutEffect(() => {
    fields.set(path, (fields.get(path) ?? 0) + 1);
    return () => void fields.set(path, (fields.get(path) ?? 1) - 1);
  }, [path]);
  const hasNearer = (problem: p.Problem) =>
    [...fields].some(([other, count]) => count > 0 && other.length > path.length && isUnder(problem.path, other));
  return problems.filter((problem) => isUnder(problem.path, path) && !hasNearer(problem));
}

export function useHasProblems(paths: string[]): boolean {
  return useContext(BoardContext).problems.some((problem) => paths.some((path) => isUnder(problem.path, path)));
}
