import { messageOf } from "../../common/bridge";
import { Banner, Button } from "../common/controls";
import { mount } from "../common/mount";
import { Form } from "./form";
import { host } from "./host";

import "./form.css";

function load(): void {
  mount(
    <div class="sheet">
      <Banner kind="info" text="Checking the providers…" />
    </div>,
  );
  host.open().then(
    (setup) => mount(<Form setup={setup} />),
    (error: unknown) =>
      mount(
        <div class="sheet">
          <Banner kind="error" text={messageOf(error)}>
            <Button kind="link" onClick={load}>
              Try Again
            </Button>
          </Banner>
        </div>,
      ),
  );
}

load();
