import { useState } from "react";
import { messageOf } from "../../protocol/errors.ts";

interface Action {
  busy: boolean;
  error?: string;
  perform(work: () => Promise<unknown>): void;
}

/** Something that the user has asked the daemon for: whether it is under way, and why it failed. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "perform">>({ busy: false });
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  }
  return { ...state, perform };
}
