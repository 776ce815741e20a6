import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

const COPIED_MS = 1500;

/** Without a label it is decoration. */
export function Icon({ name, label, tone = "" }: { name: string; label?: string; tone?: string }) {
  const classes = `codicon codicon-${name} ${name === "loading" ? "codicon-modifier-spin" : ""} ${tone}`;
  return label ? <i class={classes} role="img" aria-label={label} title={label} /> : <i class={classes} aria-hidden />;
}

interface ButtonProps {
  onClick: () => unknown;
  children?: ComponentChildren;
  kind?: "primary" | "secondary" | "quiet" | "link";
  icon?: string;
  title?: string;
  /** For screen readers, where the text alone would not do. */
  label?: string;
  disabled?: boolean;
}

/** It acts once: not on the second click of a double click, nor while the promise of its last click is pending. */
export function Button({ onClick, children, kind = "secondary", icon, title, label, disabled }: ButtonProps) {
  const pending = useRef(false);
  const click = ({ detail: clicks }: MouseEvent) => {
    if (clicks > 1 || pending.current) return;
    const result = onClick();
    if (!(result instanceof Promise)) return;
    pending.current = true;
    void result.finally(() => (pending.current = false));
  };
  return (
    <button type="button" class={kind} title={title} aria-label={label} disabled={disabled} onClick={click}>
      {icon && <Icon name={icon} />}
      {children !== undefined && <span>{children}</span>}
    </button>
  );
}

export function IconButton({ label, title = label, ...rest }: ButtonProps & { icon: string; label: string }) {
  return <Button kind="quiet" label={label} title={title} {...rest} />;
}

export function CopyButton({ label, copy }: { label: string; copy: () => unknown }) {
  const [copied, setCopied] = useState(false);
  const onClick = () => {
    copy();
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return <IconButton icon={copied ? "check" : "copy"} label={label} onClick={onClick} />;
}

const BANNER_ICONS = { info: "loading", warning: "warning", error: "error" };

interface BannerProps {
  kind: keyof typeof BANNER_ICONS;
  text: string;
  children?: ComponentChildren;
}

export function Banner({ kind, text, children }: BannerProps) {
  return (
    <div class={`banner banner-${kind}`} role={kind === "error" ? "alert" : "status"}>
      <Icon name={BANNER_ICONS[kind]} tone={kind} />
      <span class="banner-text">{text}</span>
      {children}
    </div>
  );
}

/** The server's messages and descriptions mark code with backticks. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

interface FoldProps {
  summary: ComponentChildren;
  /** Called only while it is open. */
  children: () => ComponentChildren;
  /** Holds until the user opens or closes it. */
  open?: boolean;
  class?: string;
}

export function Fold({ summary, children, open: suggested = false, class: classes = "" }: FoldProps) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? suggested;
  return (
    <div class={`fold ${classes}`}>
      <button type="button" class="fold-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        {summary}
        <Icon name={open ? "chevron-down" : "chevron-right"} tone="chevron" />
      </button>
      {open && <div class="fold-body">{children()}</div>}
    </div>
  );
}

/** A program's own words on what went wrong, folded. */
export function Details({ text, title = "Details" }: { text?: string; title?: string }) {
  if (!text) return null;
  return (
    <Fold class="step" summary={<span>{title}</span>}>
      {() => <pre class="output box">{text}</pre>}
    </Fold>
  );
}
