/** A message that was queued when its session stopped would run with any new one, so the user must choose first. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** Whether the session has such a message. */
export const HeldContext = createContext(false);

export function useRefuseIfHeld(): () => void {
  const isHeld = useContext(HeldContext);
  return () => {
    if (isHeld) throw new Error("A queued message is waiting. Resume or cancel it first.");
  };
}
