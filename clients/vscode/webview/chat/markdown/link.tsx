import type { ComponentChildren } from "preact";

import { host } from "../host";

/** The web and files can be opened by a click. Any other scheme, such as `command:`, is plain text. */
export function Link({ href, children }: { href: string; children: ComponentChildren }) {
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    return (
      <a href={href} title={href}>
        {children}
      </a>
    );
  }
  const file = fileOf(href);
  if (!file) return <>{children}</>;
  const open = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    void host.openFile(file.path, file.line);
  };
  return (
    <a href="#" title={file.path} onClick={open}>
      {children}
    </a>
  );
}

/** Reads `a.py`, `a.py:12`, `a.py#L12` and `file:///a.py`. */
function fileOf(href: string): { path: string; line?: number } | undefined {
  const found = /^(?:file:\/\/(?=\/))?(?!\/\/)([^:#?]+)(?::(\d+)[\d:-]*|#L(\d+).*|#.*)?$/.exec(href);
  if (!found?.[1]) return undefined;
  try {
    return { path: decodeURIComponent(found[1]), line: Number(found[2] ?? found[3]) || undefined };
  } catch {
    return undefined;
  }
}
