import type { FormActions, FormState } from "../../common/agent-form";
import { connect } from "../common/bridge";

export const { host, onPush } = connect<FormActions, FormState>();
