import type * as p from "hostler-client/protocol";

import { IconButton } from "../../common/controls";
import { DiffBox } from "../../common/diff";
import { host } from "../host";

export function Diff({ change, proposed }: { change: p.FileChange; proposed: boolean }) {
  return (
    <DiffBox change={change}>
      {proposed ? (
        <IconButton icon="diff" label="Open in the diff editor" onClick={() => host.openProposal(change)} />
      ) : (
        change.kind !== "delete" && (
          <IconButton icon="go-to-file" label="Open file" onClick={() => host.openFile(change.path)} />
        )
      )}
    </DiffBox>
  );
}
