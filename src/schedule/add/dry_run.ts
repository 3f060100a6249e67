/** A job's plan is made and kept by a run that does no work. */
import { drive, type Watch } from "../../lifecycle/drive.ts";
import { createRun } from "../../lifecycle/start.ts";
import type { RunRequest } from "../../protocol/request.ts";
import type { RunView } from "../../protocol/run_view.ts";
import type { Service } from "../../run/run.ts";
import { newId } from "../../store/runs.ts";

/** Its key charges it to the job, and takes it off the list of runs once it is closed. */
export async function dryRun(
  service: Service,
  job: string,
  request: RunRequest,
  watch: Watch = { attended: false },
): Promise<RunView> {
  const key = `job/${job}/plan/${newId()}`;
  return drive(service, await createRun(service, { ...request, dryRun: true, yes: undefined }, { key }), watch);
}

/** Ends a proposal's dry run, so that it does not go on waiting for someone to start it. */
export async function closeProposal(service: Service, run: string | undefined, why?: string): Promise<void> {
  const { runs, journal } = service.store;
  if (run === undefined || !runs.acquire(run)) return;
  try {
    if (runs.view(run).status !== "planned") return;
    await journal.append(run, { type: "run.stopped", status: "cancelled", error: why, early: true });
  } finally {
    runs.release(run);
  }
}
