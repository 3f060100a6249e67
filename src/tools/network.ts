/** Turns a run's grant into the network of one call. */
import type { Egress } from "../../sandbox/egress/egress.ts";
import { answerKey } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import type { EventOf } from "../protocol/events.ts";
import { lazy } from "../protocol/lazy.ts";
import { answered, ask, standingAnswers, Waiting, WITHDRAWN } from "../store/approvals.ts";
import type { Steps } from "../store/steps.ts";
import type { Call, Gate } from "./gate.ts";

export interface CallNetwork extends Egress {
  /** Whether the call connected anywhere, which makes its output a stranger's text. */
  used: boolean;
  denials: Set<string>;
  /** Withdraws cards that the call no longer waits for. */
  close(): Promise<void>;
}

export function networkFor(gate: Gate, call: Call, args: Args): CallNetwork {
  const { steps } = gate;
  const { request, planned } = steps.view;
  const cards = new Set<string>();
  const allowlist = lazy(() => import("../../sandbox/egress/allowlist.ts"));
  const namedWordForWord = lazy(() => isGivenUrl(steps, call.tool, args));

  async function askForHost(name: string, port: number, signal: AbortSignal): Promise<boolean> {
    const host = `${name}:${port}`;
    const earlier = standingAnswers(steps).findLast(({ id }) => {
      const card = steps.taken<EventOf<"approval.requested">>(id)?.card;
      return card?.kind === "host" && card.host === host;
    });
    if (earlier) return earlier.decision !== "skip";
    if (!gate.attended) return false;
    const card = { kind: "host", host, private: (await allowlist()).isPrivateHost(name) } as const;
    const approval = { id: `${call.key}/host/${host}`, node: call.node, card };
    cards.add(approval.id);
    // The connection is held open meanwhile, so this waits in place instead of unwinding.
    await ask(steps, approval).catch((error) => {
      if (!(error instanceof Waiting)) throw error;
      return answered(steps, error, signal);
    });
    return (await ask(steps, approval)).decision !== "skip";
  }

  const network: CallNetwork = {
    used: false,
    denials: new Set(),
    async admit(host, port, signal) {
      const addresses = await (await allowlist()).createEgress({
        hosts: namedWordForWord() ? [host] : planned?.grant.hosts ?? [],
        privateHosts: request.allowHost ?? [],
        ask: (host, port) => askForHost(host, port, signal),
        onDenied: (message) => network.denials.add(message),
      }).admit(host, port, signal);
      network.used = true;
      return addresses;
    },
    async close() {
      for (const id of cards) {
        const withdrawal = {
          type: "approval.answered",
          id,
          node: call.node,
          decision: "skip",
          kind: "host",
          by: WITHDRAWN,
        } as const;
        await steps.append(withdrawal, { key: answerKey(id) });
      }
    },
  };
  return network;
}

/**
 * Under `web: read`, a plain GET of a URL that the task or a search result gave may go to any public host. The model
 * chose no part of the request, so nothing can leave with it.
 */
function isGivenUrl(steps: Steps, tool: string, { url, path, method = "GET", headers, body }: Args): boolean {
  const plain = String(method).toUpperCase() === "GET" && Object.keys(headers ?? {}).length === 0 && !body;
  const given = tool === "http_fetch" ? url : tool === "describe_image" || tool === "transcribe" ? path : undefined;
  if (!steps.view.planned?.grant.web || given === undefined || !plain) return false;
  const { task, plan } = steps.started.request;
  const results = steps.entries.flatMap((entry) =>
    entry.type === "tool.finished" && entry.tool === "web_search" ? [entry.output] : []
  );
  return [task ?? "", JSON.stringify(plan ?? ""), ...results].some((text) => urlsIn(text).includes(String(given)));
}

/** Each URL with and without the punctuation that follows it, since either may be meant. */
function urlsIn(text: string): string[] {
  return [...text.matchAll(/https?:\/\/[^\s"<>\\]+/g)].flatMap(([url]) => [url, url.replace(/[.,;:!?')\]]{1,5}$/, "")]);
}
