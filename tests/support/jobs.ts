/** The service in the test's process, with a clock that the test sets and short ways to add and run jobs. */
import { sleep as realSleep } from "../../src/base/wait.ts";
import { readPlan } from "../../src/lifecycle/start.ts";
import { acceptJob } from "../../src/schedule/add/approval.ts";
import { planJob } from "../../src/schedule/add/propose.ts";
import { jobHistory } from "../../src/schedule/commands.ts";
import { JOB_VALUES } from "../../src/schedule/job_runs/request.ts";
import { tick } from "../../src/schedule/tick.ts";
import { inProcess } from "./service.ts";

export const SUM = [{ id: "sum", tool: "calculate", args: { expression: "6 * 7" } }];
export const read = (id, path, rest = {}) => ({ id, tool: "read_file", args: { path }, ...rest });

/** Skips the pauses before a call is retried. They can be as long as a time-out, so they are known by their caller. */
export const hurried = (ms, signal) => realSleep(new Error().stack.includes("heal.ts") ? 0 : ms, signal);

export const COMPARE = { id: "tell", prompt: "Before: {{previous.page}} Now: {{page}} Say what is new.", tools: [] };

/** A model's answer to `COMPARE`, on pages whose items begin with "#". */
export function whatIsNew({ messages }) {
  const [before, now] = /Before: ([^]*) Now: ([^]*)/.exec(messages.at(-1).text).slice(1).map((page) =>
    page.match(/#\w+/g) ?? []
  );
  const news = now.filter((item) => !before.includes(item));
  return news.length > 0 ? `New: ${news.join(", ")}` : "[SILENT]";
}

/** A site on this machine. It answers 503 while its `text` is undefined. */
export function fakePage(text) {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(page.text, { status: page.text ? 200 : 503 }),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  const page = { text, host, url: `http://${host}/news`, [Symbol.asyncDispose]: () => server.shutdown() };
  return page;
}

/** Takes the options of `installation`. It begins on a Monday at 06:00 UTC. */
export async function withJobs({ now = Date.parse("2027-01-04T06:00Z"), sleep = realSleep, ...options } = {}) {
  const clock = { now: () => now, sleep };
  const site = await inProcess({ clock, ...options });
  const setClock = (time) => now = new Date(time).getTime();

  /** `what` is a task or a list of nodes. `run` holds flags of the run, and `as` is a service to act through. */
  async function propose(what, { as = site.service, run, ...job } = {}) {
    const text = Array.isArray(what) && JSON.stringify({ goal: "A test", nodes: what });
    const work = text ? { plan: await readPlan(as, text, "plan", JOB_VALUES) } : { task: what };
    const request = { cwd: site.workspace.path, ...work, ...run };
    return await planJob(as, { when: "hourly", zone: "UTC", name: "job", ...job, run: request });
  }

  async function add(what, options = {}) {
    const { proposal, view } = await propose(what, options);
    if (!proposal) throw new Error(view.stop.error);
    return acceptJob(options.as ?? site.service, proposal.job.id, proposal.id);
  }

  /** Returns the history rows of the tick. */
  async function tickAt(time, service = site.service) {
    setClock(time);
    const { rows, problems } = await tick(service);
    if (problems.length > 0) throw new Error(problems.join("\n"));
    return rows;
  }

  return {
    ...site,
    clock,
    setClock,
    propose,
    add,
    tickAt,
    /** An hour on, which is the next slot unless the job says otherwise. Returns the last row. */
    fire: async () => (await tickAt(now + 3_600_000)).at(-1),
    /** Oldest first. */
    history: (job) => jobHistory(site.service, { job, limit: 10_000 }).reverse(),
    notices: () => site.service.store.outbox.pending().map(({ text }) => text),
  };
}
