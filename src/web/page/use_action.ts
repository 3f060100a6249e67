import { useRef, useState } from "react";
import { messageOf } from "../../base/errors.ts";
import { ApiError } from "./api.ts";
import { asOneGesture } from "./gestures.ts";

export interface PendingAction {
  busy: boolean;
  error?: string;
  /** It was refused because it would overwrite later changes to files. */
  wouldOverwrite?: boolean;
  perform(work: () => Promise<unknown>): void;
}

/** Something that the user has asked the daemon for: whether it is under way, and why it failed. */
export function useAction(): PendingAction {
  const [state, setState] = useState<Omit<PendingAction, "perform">>({ busy: false });
  // The state changes only with the next drawing, and a second event can come before that.
  const underWay = useRef(false);

  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (underWay.current) return;
    underWay.current = true;
    setState({ busy: true });
    try {
      await asOneGesture(work);
      setState({ busy: false });
    } catch (error) {
      const wouldOverwrite = error instanceof ApiError && error.status === 409 && error.message.includes("--force");
      setState({ busy: false, error: messageOf(error), wouldOverwrite });
    } finally {
      underWay.current = false;
    }
  }
  return { ...state, perform };
}
