import type { ServerContext } from "@modelcontextprotocol/server";
import { describeEntry } from "../protocol/describe_entry.ts";
import type { EventOf } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { isActive, readEntries, viewRun } from "../service/history.ts";
import type { Service } from "../service/service.ts";

export interface Followed {
  view: RunView;
  /** One line for each thing that happened. */
  events: string[];
  /** The last entry that `events` covers. */
  cursor: number;
  lastCall?: EventOf<"tool.finished">;
}

const POLL_MS = 50;
const MAX_EVENTS = 200;

/** Waits until the run stops, the time is up or the client gives up. A client that asked for progress gets each line. */
export async function follow(
  service: Service,
  id: string,
  { after = 0, waitMs }: { after?: number; waitMs: number },
  { mcpReq: { signal, notify, _meta } }: ServerContext,
): Promise<Followed> {
  const { clock } = service;
  const deadline = clock.now() + waitMs;
  const progressToken = _meta?.progressToken;
  const followed: Followed = { view: viewRun(service, id), events: [], cursor: after };
  for (;; await clock.sleep(POLL_MS)) {
    const active = isActive(service, id);
    const entries = await readEntries(service, id, followed.cursor);
    if (entries.length > 0) followed.view = viewRun(service, id);
    for (const entry of entries) {
      followed.cursor = entry.seq;
      if (entry.type === "tool.finished") followed.lastCall = entry;
      const message = describeEntry(entry, followed.view)?.text.trim();
      if (!message) continue;
      followed.events.push(message);
      if (progressToken === undefined) continue;
      await notify({ method: "notifications/progress", params: { progressToken, progress: entry.seq, message } })
        .catch(() => {});
    }
    if (active && clock.now() < deadline && !signal.aborted) continue;
    const earlier = followed.events.splice(0, Math.max(0, followed.events.length - MAX_EVENTS));
    if (earlier.length > 0) followed.events.unshift(`… ${earlier.length} earlier: agentcore logs ${id}`);
    return followed;
  }
}
