import { CopyButton } from "../common/controls";
import { host } from "./host";

export function Command({ text }: { text: string }) {
  return (
    <div class="command">
      <pre>{text}</pre>
      <CopyButton label={`Copy ${text}`} copy={() => host.copy(text)} />
    </div>
  );
}
