import * as z from "zod";
import { viewRun } from "../../service/history.ts";
import { credentialOf } from "../credential.ts";
import { HttpError } from "../errors.ts";
import { JournalFeed } from "../feed.ts";
import { type ApiRoute, route } from "../route.ts";
import { After, runOf } from "./runs.ts";

export function socketRoute(): ApiRoute {
  const feeds = new Map<string, JournalFeed>();
  return route({
    method: "GET",
    path: "/ws/plans/{id}",
    name: "followRun",
    summary: "Follow a run over a WebSocket",
    description: "Each journal entry is one JSON message, sent once and in order. The socket stays open when the run " +
      "stops, since it may go on. To continue after a break, give the last seq that you have as after.",
    access: "user",
    query: z.object({
      after: After,
      output: z.boolean().default(false).describe(
        'Also send text as it is made, as { type: "output", node, source, text }. These have no seq and may be dropped.',
      ),
    }),
    statuses: { 101: "The socket is open." },
    handle(call) {
      const { request, daemon, service, query } = call;
      const { id, user } = viewRun(service, runOf(call));
      const credential = credentialOf(request);
      const { socket, response } = upgrade(request);
      socket.addEventListener("open", () => {
        const existing = feeds.get(id);
        const feed = existing ?? new JournalFeed(daemon, { id, user });
        feed.add({ socket, credential, seq: query.after, wantsOutput: query.output });
        if (existing) return;
        feeds.set(id, feed);
        feed.serve(() => feeds.delete(id));
      });
      return response;
    },
  });
}

function upgrade(request: Request): Deno.WebSocketUpgrade {
  try {
    return Deno.upgradeWebSocket(request);
  } catch {
    throw new HttpError(426, "This route is a WebSocket. For plain HTTP, use /api/plans/{id}/logs.");
  }
}
