/** The service in the test's process, with a clock that the test sets and short ways to add and fire jobs. */
import { sleep } from "../../src/protocol/wait.ts";
import { JOB_VALUES } from "../../src/service/firing/request.ts";
import { tick } from "../../src/service/firing/tick.ts";
import { acceptJob, jobHistory, planJob } from "../../src/service/jobs/jobs.ts";
import { readPlan } from "../../src/service/start.ts";
import { inProcess } from "./service.ts";

export const SUM = [{ id: "sum", tool: "calculate", args: { expression: "6 * 7" } }];
export const read = (id, path, rest = {}) => ({ id, tool: "read_file", args: { path }, ...rest });

/** Takes the options of `installation`. It begins on a Monday at 06:00 UTC. */
export async function withJobs({ now = Date.parse("2027-01-04T06:00Z"), ...options } = {}) {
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
    return acceptJob(options.as ?? site.service, proposal.job.id, view.id);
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
