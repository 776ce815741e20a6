import type * as p from "hostler-client/protocol";
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";

import type { Values } from "../../common/agent-form";
import { host } from "./host";
import { valueAt } from "./schema";

const VALIDATE_AFTER_MS = 300;

interface Validation {
  problems: p.Problem[];
  /** The paths that have a field on the page, each with its number of fields. */
  fields: Map<string, number>;
}

export const ValidationContext = createContext<Validation>({ problems: [], fields: new Map() });

/** The server's problems with the values. That a field is still empty is a problem only once a save was refused. */
export function useValidation(values: Values): [problems: p.Problem[], refuse: (problems: p.Problem[]) => void] {
  const [problems, setProblems] = useState<p.Problem[]>([]);
  const [isRefused, setRefused] = useState(false);
  useLayoutEffect(() => setProblems([]), [values.provider]);
  useEffect(() => {
    let isCurrent = true;
    const validate = () =>
      host.validate(values).then(
        (found) => isCurrent && setProblems(found),
        () => undefined,
      );
    const timer = setTimeout(() => void validate(), VALIDATE_AFTER_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [values]);
  const refuse = (found: p.Problem[]) => {
    setProblems(found);
    setRefused(true);
  };
  return [problems.filter(({ path }) => isRefused || valueAt(values, path) !== undefined), refuse];
}

function isUnder(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}/`);
}

/** The problems for which this is the nearest field. At "" they are those with no field. */
export function useProblems(path: string): p.Problem[] {
  const { problems, fields } = useContext(ValidationContext);
  useLayoutEffect(() => {
    fields.set(path, (fields.get(path) ?? 0) + 1);
    return () => void fields.set(path, (fields.get(path) ?? 1) - 1);
  }, [path]);
  const hasNearer = (problem: p.Problem) =>
    [...fields].some(([other, count]) => count > 0 && other.length > path.length && isUnder(problem.path, other));
  return problems.filter((problem) => isUnder(problem.path, path) && !hasNearer(problem));
}

export function useHasProblems(paths: string[]): boolean {
  return useContext(ValidationContext).problems.some((problem) => paths.some((path) => isUnder(problem.path, path)));
}
