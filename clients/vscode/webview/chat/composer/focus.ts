export const COMPOSER_ID = "composer";
export const MODIFIER = navigator.userAgent.includes("Mac") ? "Cmd" : "Ctrl";

export function focusComposer(): void {
  document.getElementById(COMPOSER_ID)?.focus();
}
