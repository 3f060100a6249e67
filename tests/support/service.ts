/** The service in the test's own process, which is quicker than the bundle where the command line is not the point. */
import { resultOf } from "../../src/protocol/run_result.ts";
import { answerApproval, resumeRun } from "../../src/lifecycle/control.ts";
import { openService } from "../../src/service/service.ts";
import { readPlan, startRun } from "../../src/lifecycle/start.ts";
import { installation } from "./agentcore.ts";

export const UNATTENDED = { attended: false };

/** Takes the options of `installation`, and a clock. */
export async function inProcess({ clock, ...options } = {}) {
  const site = installation(options);
  const service = await openService(site.environment, clock);
  const result = (view) => ({ ...resultOf(view), view });

  /** A person at hand, who answers each card with what `decide` returns for it. The cards are kept in `cards`. */
  function person(decide = () => ({ decision: "approve" })) {
    const cards = [];
    async function onEntry(entry) {
      if (entry.type !== "approval.requested") return;
      cards.push(entry.card);
      await answerApproval(service, entry.run, entry.id, await decide(entry.card));
    }
    return { attended: true, cards, onEntry };
  }

  /** `request` is a task, a list of nodes, or nothing. It is run with --yes unless `flags` say otherwise. */
  async function start(request, { network, web, git, ...flags } = {}, watch = UNATTENDED) {
    const text = Array.isArray(request) && JSON.stringify({ goal: "A test", network, web, git, nodes: request });
    const what = text ? { plan: await readPlan(service, text, "plan") } : { task: request };
    return result(await startRun(service, { cwd: site.workspace.path, yes: true, ...what, ...flags }, watch));
  }

  return {
    ...site,
    service,
    person,
    result,
    launch: site.start,
    start,
    resume: async ({ id }, flags = {}, watch = UNATTENDED) => result(await resumeRun(service, id, flags, watch)),
    entries: async ({ id }, type) =>
      (await service.store.journal.read(id)).filter((entry) => !type || entry.type === type),
    [Symbol.dispose]() {
      service[Symbol.dispose]();
      site[Symbol.dispose]();
    },
  };
}

/** Which of the pipeline's prompts a request to a fake model carries. */
export function purposeOf({ system }) {
  const openings = {
    audit: "You audit",
    plan: "You plan",
    classify: "Classify",
    heal: "A tool call in",
    match: "The user has",
  };
  return Object.keys(openings).find((name) => system.startsWith(openings[name])) ?? "work";
}

/** A script with a turn, a function or a list of turns for each purpose. Any other request fails the test. */
export function byPurpose(turns) {
  const script = (request) => {
    const turn = turns[purposeOf(request)];
    return Array.isArray(turn) ? turn.shift() : typeof turn === "function" ? turn(request) : turn;
  };
  return Object.assign(script, { classifies: "classify" in turns });
}

export const lastText = (request) => request.messages.at(-1).text;
export const requestsFor = (server, purpose) => server.requests.filter((request) => purposeOf(request) === purpose);
