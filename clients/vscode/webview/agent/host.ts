import type { FormActions } from "../../common/agent-form";
import { connect } from "../common/bridge";

export const { host } = connect<FormActions>();
