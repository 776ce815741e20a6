import type * as p from "hostler-client/protocol";

import { baseName, textOf, withRange } from "../../../common/format";
import { Button, Icon } from "../../common/controls";
import { focusComposer } from "../composer/focus";
import { useRefuseIfHeld } from "../held";
import { host } from "../host";
import type { PromptBlock } from "../model/blocks";

export function Prompt({ prompt }: { prompt: PromptBlock }) {
  const text = textOf(prompt.input);
  const attached = prompt.input.filter((part) => part.type !== "text");
  return (
    <>
      <div class={`prompt ${prompt.undelivered ? "undelivered" : ""}`}>
        <h2 class="for-readers">You said</h2>
        {text && <div class="prompt-text">{text}</div>}
        {attached.length > 0 && (
          <div class="chips">
            {attached.map((part) => (
              <Attached part={part} />
            ))}
          </div>
        )}
      </div>
      <Delivery prompt={prompt} />
    </>
  );
}

function Attached({ part }: { part: p.ImageInput | p.FileInput }) {
  if (part.type === "image") return <img src={`data:${part.media_type};base64,${part.data}`} alt="Attached image" />;
  return (
    <span class="chip">
      <Button kind="quiet" icon="file" title={part.path} onClick={() => host.openAttached(part)}>
        {withRange(baseName(part.path), part.range)}
      </Button>
    </span>
  );
}

function Delivery({ prompt: { undelivered, input } }: { prompt: PromptBlock }) {
  const refuseIfHeld = useRefuseIfHeld();
  async function sendAgain(): Promise<void> {
    focusComposer();
    refuseIfHeld();
    await host.sendAgain(input);
  }
  if (!undelivered) return null;
  if (undelivered === "waiting") {
    return (
      <div class="delivery delivery-waiting step">
        <Icon name="watch" />
        <span>Waiting to be read</span>
      </div>
    );
  }
  return (
    <div class="delivery step">
      <Icon name="warning" tone="warning" />
      <span>{undelivered === "resent" ? "Not sent. Sent again below" : "Not sent"}</span>
      {undelivered === "dropped" && (
        <Button kind="link" onClick={sendAgain}>
          Send Again
        </Button>
      )}
    </div>
  );
}
