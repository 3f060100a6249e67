/** What is typed into a form and not yet sent. It outlives the form and a reload, and ends with the browser's tab. */
import { useReducer } from "react";

const AUTHOR = "author";

/** The tab's storage is only a copy, because it can be full. */
const drafts = new Map<string, unknown>();

/** Until it is set, the value is `initial`. Setting undefined drops the draft. */
export function useDraft<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  const [, redraw] = useReducer((draws: number) => draws + 1, 0);
  if (!drafts.has(key)) drafts.set(key, JSON.parse(sessionStorage.getItem(key) ?? "null"));

  function set(value: T | undefined): void {
    drafts.set(key, value);
    redraw();
    sessionStorage.removeItem(key);
    try {
      if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      // It is too large to outlive a reload.
    }
  }
  return [drafts.get(key) as T | undefined ?? initial, set];
}

/** Drops the drafts unless they are this user's. */
export function keepDraftsOf(user: string | undefined): void {
  if (sessionStorage.getItem(AUTHOR) === user) return;
  drafts.clear();
  sessionStorage.clear();
  if (user !== undefined) sessionStorage.setItem(AUTHOR, user);
}
