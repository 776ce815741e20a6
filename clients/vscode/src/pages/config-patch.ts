import { isDeepStrictEqual } from "node:util";

import type { Values } from "../../common/agent-form";
import { isObject, TIED_TO_PROVIDER, without } from "../../common/objects";

/** The JSON Merge Patch for `config/update`. It names only what was edited, so other writers' changes stay. */
export function configPatch(before: Values, after: Values): Values {
  return mergePatch(before.provider === after.provider ? before : without(before, ...TIED_TO_PROVIDER), after);
}

function mergePatch(before: Values, after: Values): Values {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  const changed = [...keys].filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return Object.fromEntries(
    changed.map((key) => {
      const [old, fresh] = [before[key], after[key]];
      return [key, isObject(old) && isObject(fresh) ? mergePatch(old, fresh) : (fresh ?? null)];
    }),
  );
}
