/** Finds the jobs that a user may see, and the user that a job runs as. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Entry } from "../protocol/events.ts";
import type { Service } from "../run/run.ts";
import { hasRole, scopeOf } from "../users/roles.ts";
import { actingAs } from "../users/users.ts";
import { isDraft, type Job, Jobs } from "./store.ts";
import { readStoredWhen, type When } from "./when/when.ts";

export function jobsOf({ store }: Service): Jobs {
  return new Jobs(store.database);
}

/** The jobs and drafts that the user may see. */
export function visibleJobs(service: Service): Job[] {
  const user = scopeOf(service);
  return jobsOf(service).all().filter((job) => user === undefined || job.user === user);
}

/** Finds a job by id or name. Names are unique for each user only, so the user's own job is preferred. */
export function findJob(service: Service, reference: string, { drafts = false } = {}): Job {
  const jobs = visibleJobs(service).filter((job) => drafts || !isDraft(job));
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

/** The service acting as the job's user. Returns undefined if that user is gone or may no longer have jobs. */
export function actingFor(service: Service, job: Job): Service | undefined {
  const user = service.userOf(job.user);
  const acting = user && actingAs(service, user);
  return acting && hasRole(acting, "sudo") ? acting : undefined;
}

export function roleProblemOf(service: Service, job: Job): string | undefined {
  if (actingFor(service, job)) return undefined;
  return `Its user, ${job.user}, ${service.userOf(job.user) ? "no longer has the role sudo" : "has been removed"}.`;
}

export function whenOf({ when, zone, createdAt, atMs }: Job): When {
  return atMs === undefined ? readStoredWhen(when, zone, createdAt) : { kind: "once", atMs, zone };
}

/** A run's events without redaction. Use them only to start another run, and never show them. */
export async function originalEntries({ store }: Service, run: string): Promise<Entry[]> {
  return (await store.journal.readOriginals(run)).map(({ entry, original }) => ({ ...entry, ...original }));
}
