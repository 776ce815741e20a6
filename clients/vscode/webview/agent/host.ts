import type { FormActions } from "../../shared/agent-form";
import { connect } from "../common/bridge";

export const { host } = connect<FormActions>();
