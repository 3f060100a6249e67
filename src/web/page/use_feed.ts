import { useEffect, useReducer, useState } from "react";
import { RunFeed } from "./feed.ts";

const REDRAW_MS = 50;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** Follows a run for as long as it is shown. A lost connection is made again, and goes on from the last entry. */
export function useFeed(run: string): { feed: RunFeed; offline: boolean } {
  const [feed] = useState(() => new RunFeed());
  const [offline, setOffline] = useState(false);
  const [, redraw] = useReducer((draws: number) => draws + 1, 0);

  useEffect(() => {
    let socket: WebSocket;
    let retry: ReturnType<typeof setTimeout> | undefined;
    let drawing: ReturnType<typeof setTimeout> | undefined;
    let retryMs = FIRST_RETRY_MS;

    function connect(): void {
      const origin = location.origin.replace(/^http/, "ws");
      socket = new WebSocket(`${origin}/ws/plans/${encodeURIComponent(run)}?after=${feed.seq}&output=1`);
      socket.onopen = () => {
        retryMs = FIRST_RETRY_MS;
        setOffline(false);
      };
      socket.onmessage = ({ data }) => {
        feed.take(JSON.parse(data));
        // A busy run sends far more messages than can be drawn.
        drawing ??= setTimeout(() => {
          drawing = undefined;
          redraw();
        }, REDRAW_MS);
      };
      socket.onclose = () => {
        setOffline(true);
        retry = setTimeout(connect, retryMs);
        retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
      };
    }

    connect();
    return () => {
      socket.onclose = null;
      socket.close();
      clearTimeout(retry);
      clearTimeout(drawing);
    };
  }, [run, feed]);

  return { feed, offline };
}
