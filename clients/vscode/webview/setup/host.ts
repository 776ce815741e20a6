import type { SetupActions, SetupState } from "../../shared/setup";
import { connect } from "../common/bridge";

export const { host, onPush } = connect<SetupActions, SetupState>();
