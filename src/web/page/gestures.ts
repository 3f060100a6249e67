/**
 * One gesture is one action. An action often puts another button where its own was, such as Undo in place of Cancel,
 * and the rest of a double click, a double tap or a held key must not press that one.
 */
import { useSyncExternalStore } from "react";

/** As long as systems allow between the halves of a double click. */
const SETTLE_MS = 500;
/** Pressing these again and again is what they are for. */
const REPEATABLE = ".react-flow__controls, input, textarea, select";

const listeners = new Set<() => void>();
let unsettledActions = 0;

function countActions(change: number): void {
  unsettledActions += change;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * Holds every action button back until shortly after `work` ends, since a touch screen does not say that a tap is the
 * second of two.
 */
export function asOneGesture(work: () => Promise<unknown>): Promise<unknown> {
  const ended = work();
  countActions(1);
  return ended.finally(() => setTimeout(() => countActions(-1), SETTLE_MS));
}

/** Whether an action is under way, or has only just ended. */
export function useSettling(): boolean {
  return useSyncExternalStore(subscribe, () => unsettledActions > 0);
}

export function ignoreRepeats(): void {
  function ignore(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => {
    if (event.detail > 1 && !(event.target as Element).closest(REPEATABLE)) ignore(event);
  }, { capture: true });
  addEventListener("keydown", (event) => {
    const breaksLine = event.target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
    if (event.repeat && event.key === "Enter" && !breaksLine) ignore(event);
  }, { capture: true });
}
