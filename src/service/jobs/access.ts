/** Finding jobs, within the user's role. */
import { InputError, NotFoundError } from "../../protocol/errors.ts";
import type { Entry } from "../../protocol/events.ts";
import { didYouMean } from "../../protocol/suggest.ts";
import { readWhen, type When } from "../../schedule/when.ts";
import { type Job, Jobs } from "../../store/jobs.ts";
import { hasRole, scopeOf } from "../roles.ts";
import type { Service } from "../service.ts";
import { actingAs } from "../users.ts";

export function jobsOf({ store }: Service): Jobs {
  return new Jobs(store.database);
}

/** Drafts too. */
export function visibleJobs(service: Service): Job[] {
  const user = scopeOf(service);
  return jobsOf(service).all().filter((job) => job.user === (user ?? job.user));
}

/** Names are each user's own, so an owner's job comes before another's of the same name. */
export function findJob(service: Service, reference: string, { drafts = false } = {}): Job {
  const jobs = visibleJobs(service).filter((job) => drafts || job.pinnedRun);
  const named = jobs.filter((job) => job.name === reference);
  const job = jobs.find(({ id }) => id === reference) ?? named.find(({ user }) => user === service.user.id) ??
    (named.length === 1 ? named[0] : undefined);
  if (job) return job;
  if (named.length > 1) {
    const choices = named.map(({ id, user }) => `${id} (${user})`).join(", ");
    throw new InputError(`Several users have a job "${reference}". Give its id: ${choices}.`);
  }
  const hint = didYouMean(reference, jobs.map(({ name }) => name)) || " `agentcore schedule list` lists them.";
  throw new NotFoundError(`There is no job "${reference}".${hint}`);
}

/** The service as the job's user, if there is still such a user and they may have jobs. */
export function actingFor(service: Service, job: Job): Service | undefined {
  const user = service.userOf(job.user);
  const acting = user && actingAs(service, user);
  return acting && hasRole(acting, "sudo") ? acting : undefined;
}

export function roleProblemOf(service: Service, job: Job): string | undefined {
  if (actingFor(service, job)) return undefined;
  return `Its user, ${job.user}, ${service.userOf(job.user) ? "no longer has the role sudo" : "has been removed"}.`;
}

export function whenOf({ when, zone, createdAt }: Job): When {
  return readWhen(when, zone, createdAt);
}

/** A run's events with their secrets in place. They are for making another run, and never for showing. */
export async function originalEntries({ store }: Service, run: string): Promise<Entry[]> {
  return (await store.journal.readOriginals(run)).map(({ entry, original }) => ({ ...entry, ...original }));
}
