/** Turns a run's grant into the network of one call. */
import { createEgress } from "../../../sandbox/egress/allowlist.ts";
import type { Egress } from "../../../sandbox/egress/egress.ts";
import { isPrivateHost } from "../../../sandbox/egress/hosts.ts";
import { lazy } from "../../base/lazy.ts";
import { type ApprovalKey, keys } from "../../protocol/keys.ts";
import type { Call } from "../../tools/tool.ts";
import { answered, ask, reachesPerson, standingAnswers, Waiting, WITHDRAWN } from "../approvals.ts";
import type { Run } from "../run.ts";
import { standingHosts } from "../standing_hosts.ts";
import { givenPlan } from "../task.ts";

export interface CallNetwork extends Egress {
  /** Whether the call connected anywhere, which makes its output untrusted. */
  used: boolean;
  denials: Set<string>;
  /** Withdraws cards that the call no longer waits for. Throws `Waiting` if the call is to be made again after one. */
  close(): Promise<void>;
}

/** `plainUrl` is the URL that the call fetches, if it sends nothing else. */
export function networkFor(run: Run, call: Call, plainUrl?: string): CallNetwork {
  const { steps } = run;
  const cards = new Set<ApprovalKey>();
  let closed = false;
  let parked: Waiting | undefined;
  const fetchesGivenUrl = lazy(() => plainUrl !== undefined && isGivenUrl(run, plainUrl));

  async function askForHost(name: string, port: number, signal: AbortSignal): Promise<boolean> {
    const host = `${name}:${port}`;
    const earlier = standingAnswers(steps).findLast(({ id }) => {
      const card = steps.taken(id as ApprovalKey)?.card;
      return card?.kind === "host" && card.host === host;
    });
    if (earlier) return earlier.decision !== "skip";
    // A background command outlives its call, and then nothing would withdraw its card.
    if (closed) return false;
    if (!reachesPerson(run)) return false;
    const card = { kind: "host", host, private: isPrivateHost(name) } as const;
    const approval = { id: keys.hostApproval(call.key, host), node: call.node, card };
    cards.add(approval.id);
    // A plain fetch can be made again, so it parks the run. Any other call holds its connection open and waits in place.
    await ask(steps, approval).catch((error) => {
      if (!(error instanceof Waiting)) throw error;
      if (run.control.attended || plainUrl === undefined) return answered(steps, error, signal);
      parked = error;
    });
    if (parked) return false;
    return (await ask(steps, approval)).decision !== "skip";
  }

  const network: CallNetwork = {
    used: false,
    denials: new Set(),
    async admit(host, port, signal) {
      const addresses = await createEgress({
        hosts: fetchesGivenUrl() ? [host] : run.planned.grant.hosts,
        privateHosts: [
          ...run.options.allowHost ?? [],
          ...run.view.privateHosts,
          ...standingHosts(run, run.planned.grant.hosts),
        ],
        ask: (host, port) => askForHost(host, port, signal),
        onDenied: (message) => network.denials.add(message),
      }).admit(host, port, signal);
      network.used = true;
      return addresses;
    },
    async close() {
      closed = true;
      if (parked) throw parked;
      const withdrawal = { node: call.node, decision: "skip", kind: "host", by: WITHDRAWN } as const;
      for (const id of cards) await steps.record(keys.answer(id), { type: "approval.answered", id, ...withdrawal });
    },
  };
  return network;
}

/**
 * Under `web: read`, a plain GET of a URL that the task or a search result gave may go to any public host. The model
 * chose no part of the request, so nothing can leave with it.
 */
function isGivenUrl({ planned, task, steps, service }: Run, url: string): boolean {
  if (!planned.grant.web) return false;
  const results = steps.ofType("tool.finished").flatMap(({ tool, output }) =>
    service.tools.get(tool)?.givesUrls ? [output] : []
  );
  return [task.text ?? "", JSON.stringify(givenPlan(task) ?? ""), ...results].some((text) =>
    urlsIn(text).includes(url)
  );
}

/** Each URL with and without the punctuation that follows it, since either may be meant. */
function urlsIn(text: string): string[] {
  return [...text.matchAll(/https?:\/\/[^\s"<>\\]+/g)].flatMap(([url]) => [url, url.replace(/[.,;:!?')\]]{1,5}$/, "")]);
}
