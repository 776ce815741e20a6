import "@vscode/codicons/dist/codicon.css";
import "./base.css";

import { type ComponentChild, render } from "preact";

export function mount(page: ComponentChild): void {
  render(page, document.getElementById("root") ?? document.body);
}
