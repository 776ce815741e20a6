/** How a form's edits combine with what others have changed in the same agent meanwhile. */
import type { Draft, Values } from "./agent-form";
import { changedKeys, isEqual, isObject, only, without } from "./objects";

/** The fields that a change of provider resets. */
export const TIED_TO_PROVIDER = ["provider_config", "custom_args", "model", "endpoint"];

/** The stored config with the draft's edits. Where both have changed a value, `winner` says whose stays. */
export function merged({ base, values }: Draft, stored: Values, winner: "draft" | "stored"): Values {
  const [first, second] = winner === "draft" ? [values, stored] : [stored, values];
  const { choice, ...rest } = merge(grouped(base), grouped(first), grouped(second)) as { choice: Values };
  return { ...rest, ...without(choice, "type"), provider: choice.type };
}

export function hasConflict(draft: Draft, stored: Values): boolean {
  return !isEqual(merged(draft, stored, "draft"), merged(draft, stored, "stored"));
}

/** Makes a tagged object of the provider and its fields, so that one provider's model is never given to another. */
function grouped(config: Values): Values {
  const choice = { ...only(config, ...TIED_TO_PROVIDER), type: config.provider };
  return { ...without(config, "provider", ...TIED_TO_PROVIDER), choice };
}

function merge(base: unknown, first: unknown, second: unknown): unknown {
  if (isEqual(base, first)) return second;
  if (!isObject(first) || !isObject(second) || first.type !== second.type || isEqual(base, second)) return first;
  const before = isObject(base) ? base : {};
  const entries = Object.keys({ ...first, ...second }).map((key) => [key, merge(before[key], first[key], second[key])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The JSON Merge Patch for `config/update`. */
export function configPatch(before: Values, after: Values): Values {
  const patch = mergePatch(before.provider === after.provider ? before : without(before, ...TIED_TO_PROVIDER), after);
  // The provider could change between reading `before` and this patch.
  return TIED_TO_PROVIDER.some((key) => key in patch) ? { ...patch, provider: after.provider } : patch;
}

function mergePatch(before: Values, after: Values): Values {
  return Object.fromEntries(
    changedKeys(before, after).map((key) => {
      const [old, fresh] = [before[key], after[key]];
      return [key, isObject(old) && isObject(fresh) ? mergePatch(old, fresh) : (fresh ?? null)];
    }),
  );
}
