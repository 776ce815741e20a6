import type * as p from "hostler-client/protocol";

import { partsOfRule } from "../../common/permissions";
import { visible } from "../common/words";

/** Says what permission rules cover. */
export function Rules({ rules }: { rules: p.Rule[] }) {
  return (
    <>
      {rules.map(partsOfRule).map(([words, literal], index) => (
        <>
          {index > 0 && ", "}
          {words}
          {literal !== undefined && " "}
          {literal !== undefined && <code>{visible(literal)}</code>}
        </>
      ))}
    </>
  );
}
