import type * as p from "hostler-client/protocol";

import { partsOfRule } from "../../common/permissions";

/** Says what permission rules cover. */
export function Rules({ rules }: { rules: p.Rule[] }) {
  return (
    <>
      {rules.map(partsOfRule).map(([words, literal], index) => (
        <>
          {index > 0 && ", "}
          {words}
          {literal !== undefined && " "}
          {literal !== undefined && <code>{literal}</code>}
        </>
      ))}
    </>
  );
}
