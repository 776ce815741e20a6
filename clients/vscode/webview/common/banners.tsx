/** The banners that several pages show. */
import { useLayoutEffect, useState } from "preact/hooks";

import { messageOf } from "../../common/bridge";
import { Banner, Button, IconButton } from "./controls";

/** The message of the last call that failed and was not caught. */
export function useFailure() {
  const [failure, setFailure] = useState<string>();
  useLayoutEffect(() => {
    addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      setFailure(messageOf(event.reason));
    });
  }, []);
  return [failure, setFailure] as const;
}

export function FailureBanner({ text, dismiss }: { text: string; dismiss: () => void }) {
  return (
    <Banner kind="error" text={text}>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </Banner>
  );
}

export function RestrictedBanner({ manageTrust }: { manageTrust: () => unknown }) {
  return (
    <Banner kind="warning" text="No agent starts in Restricted Mode.">
      <Button kind="link" onClick={manageTrust}>
        Manage Trust
      </Button>
    </Banner>
  );
}
