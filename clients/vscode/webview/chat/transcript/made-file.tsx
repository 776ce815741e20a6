import { useEffect, useState } from "preact/hooks";

import { messageOf } from "../../../common/bridge";
import { baseName, extensionOf, imageTypeOf } from "../../../common/format";
import { Button } from "../../common/controls";
import { host } from "../host";

export function MadeFile({ path }: { path: string }) {
  const [source, setSource] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const name = baseName(path);
  useEffect(() => {
    // In an <img> an SVG runs no script and fetches nothing.
    if (!imageTypeOf(path) && extensionOf(path) !== "svg") return;
    host.readMadeFile(path).then(
      ({ media_type, data }) => setSource(`data:${media_type};base64,${data}`),
      (error: unknown) => setProblem(messageOf(error)),
    );
  }, [path]);
  return (
    <figure class="made-file">
      {source && <img src={source} alt={`Generated image ${name}`} />}
      <figcaption>
        <Button kind="link" icon={source ? "file-media" : "file"} title={path} onClick={() => host.openMadeFile(path)}>
          {name}
        </Button>
        {problem && <div class="muted">{problem}</div>}
      </figcaption>
    </figure>
  );
}
