import type { ChatActions, ChatPush } from "../../common/chat";
import { connect } from "../common/bridge";

/** A call that fails and is not caught is shown by `Banners`. */
export const { host, onPush } = connect<ChatActions, ChatPush>();
