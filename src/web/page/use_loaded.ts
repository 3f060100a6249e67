import { useEffect, useState } from "react";
import { messageOf } from "../../base/errors.ts";

const REFRESH_MS = 5000;
const CHANGED = "changed";

export interface Loaded<T> {
  data?: T;
  error?: string;
}

/** Makes every live list load again now. */
export function announceChange(): void {
  dispatchEvent(new Event(CHANGED));
}

/**
 * Loads again whenever `inputs` change, and shows the old data until then. What is `live` is polled too, since other
 * programs also start runs and change jobs.
 */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[], { live = false } = {}): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const ended = new AbortController();
    let [asked, shown] = [0, 0];
    async function refresh(): Promise<void> {
      const turn = ++asked;
      const result = await load().then((data) => ({ data }), (error) => ({ error: messageOf(error) }));
      if (ended.signal.aborted || turn < shown) return;
      shown = turn;
      setLoaded(({ data }) => ({ data, ...result }));
    }
    refresh();
    const poll = (): unknown => document.hidden || refresh();
    const timer = live ? setInterval(poll, REFRESH_MS) : undefined;
    for (const type of live ? [CHANGED, "visibilitychange"] : []) {
      addEventListener(type, poll, { signal: ended.signal });
    }
    return () => {
      ended.abort();
      clearInterval(timer);
    };
  }, inputs);
  return loaded;
}
