import { onPush } from "../host";

export const COMPOSER_ID = "composer";
export const MODIFIER = navigator.userAgent.includes("Mac") ? "Cmd" : "Ctrl";

export function focusComposer(): void {
  document.getElementById(COMPOSER_ID)?.focus();
}

/** Shift+Tab changes the mode, so this is the keyboard's way up: to the open approval, or else to the log. */
export function focusConversation(): void {
  const approval = document.querySelector<HTMLElement>(".approval :is(.buttons button, input)");
  (approval ?? document.querySelector<HTMLElement>("[role=log]"))?.focus();
}

/** Whenever VS Code gives the page the focus. The page never takes it, since that would close an open picker. */
export function keepFocusInComposer(): () => void {
  const isFree = () => document.activeElement === document.body && !getSelection()?.toString();
  if (document.hasFocus()) focusComposer();
  addEventListener("focus", () => document.hasFocus() && isFree() && focusComposer());
  return onPush((push) => {
    if (push.type !== "focus") return;
    if (document.hasFocus()) return focusComposer();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    getSelection()?.removeAllRanges();
  });
}
