/** A follow-up is a new run that goes on with the conversation of an earlier one. */
import { InputError } from "../base/errors.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { isLocalOnlyRun } from "../run/local_only.ts";
import type { Service } from "../run/run.ts";
import { resolveRun, viewRun } from "./queries.ts";

type Inherited = Pick<RunRequest, "after" | "localOnly"> & Pick<RunView, "firstRun">;

/** What a request takes over from the run that it follows. It takes no permission: each run has its own grant. */
export function followUpOf(service: Service, { after }: RunRequest): Inherited {
  if (after === undefined) return {};
  const earlier = viewRun(service, resolveRun(service, after));
  const { id, family, firstRun, user } = earlier;
  // Nobody else's words may become the instructions of a task.
  if (user !== service.user.id) throw new InputError(`Run ${id} belongs to ${user}. You can follow up only your own.`);
  const localOnly = isLocalOnlyRun(service, earlier);
  return { after: id, firstRun: firstRun ?? { id, family }, ...localOnly && { localOnly } };
}
