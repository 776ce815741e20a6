import type { Attachment, FileAttachment } from "../../../common/chat";
import { isSamePlace } from "../../../common/drafts";
import { baseName, withRange } from "../../../common/format";
import { Button, Icon, IconButton } from "../../common/controls";
import { host } from "../host";
import { focusComposer } from "./focus";

interface Props {
  attachments: Attachment[];
  suggestion?: FileAttachment;
  onChange: (attachments: Attachment[]) => void;
}

function labelOf(each: Attachment): string {
  if (each.type === "image") return "Image";
  return withRange(each.uri ? baseName(each.path) : each.path, each.range);
}

export function Chips({ attachments, suggestion, onChange }: Props) {
  const offered = suggestion && !attachments.some((each) => isSamePlace(each, suggestion)) ? suggestion : undefined;
  const change = (next: Attachment[]) => {
    onChange(next);
    focusComposer();
  };
  if (!offered && attachments.length === 0) return null;
  return (
    <div class="chips" role="group" aria-label="Attachments">
      {attachments.map((each) => (
        <span class="chip attached" title={each.type === "file" ? each.path : undefined}>
          {each.type === "file" ? (
            <Icon name="file" />
          ) : (
            <img src={`data:${each.media_type};base64,${each.data}`} alt="" />
          )}
          <span class="ellipsis">{labelOf(each)}</span>
          <IconButton
            icon="close"
            label={`Remove ${labelOf(each)}`}
            onClick={() => change(attachments.filter((other) => other !== each))}
          />
        </span>
      ))}
      {offered && (
        <span class="chip offered">
          <Button
            kind="quiet"
            icon="add"
            label={`Attach ${labelOf(offered)}`}
            title={`Attach ${offered.path}`}
            onClick={() => (focusComposer(), host.attach(offered))}
          >
            {labelOf(offered)}
          </Button>
        </span>
      )}
    </div>
  );
}
