import type { SetupActions, SetupState } from "../../common/setup";
import { connect } from "../common/bridge";

export const { host, onPush } = connect<SetupActions, SetupState>();
