import type { CompareActions, ComparePush } from "../../common/compare";
import { connect } from "../common/bridge";

/** A call that fails and is not caught is shown by the page. */
export const { host, onPush } = connect<CompareActions, ComparePush>();
