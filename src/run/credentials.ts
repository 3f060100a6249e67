/** Teaches a run's redactor the secrets in the credential files that the run can reach. */
import { basename, resolve } from "node:path";
import { controlsOf, type OuterRepository } from "../../sandbox/git/repository.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Redactor } from "../secrets/redact.ts";
import { CredentialSearch } from "../secrets/search.ts";
import type { Run, Service } from "./run.ts";

const searches = new WeakMap<Run, CredentialSearch>();

/**
 * Before a model is first told about the workspace. It takes a bounded time: it covers the attachments, the files in
 * `named`, and the top of the workspace. No other file is read before the first tool call.
 */
export function learnNearbySecrets(run: Run, named: string[]): void {
  if (run.steps.replaying) return;
  const search = searchOf(run);
  search.nearby(named.map((path) => resolve(search.root, path)), run.task.files);
}

/** Before a tool runs, which may move or change a credential file. */
export async function learnSecretsOnce(run: Run): Promise<void> {
  if (!searchOf(run).isComplete) await searchOf(run).everywhere(run.signal);
}

/** Commands can read the tracked files and the settings of a repository around the workspace. */
export function learnRepositorySecrets(run: Run, { top, commonFolder, tracked }: OuterRepository): void {
  searchOf(run).include(top, tracked, controlsOf(commonFolder).filter((path) => basename(path).startsWith("config")));
}

/** After a tool has run, and before its output is stored. Returns the workspace's credential files. */
export function learnSecrets(run: Run): Promise<string[]> {
  return searchOf(run).everywhere();
}

/** A background command, or the user, may have changed a file since the last call. */
export async function learnLateSecrets(run: Run): Promise<void> {
  if (searches.get(run)?.isComplete) await learnSecrets(run);
}

/** For what leaves a run later. A run that crashed, or that an earlier version made, may not have found every secret. */
export async function updatedRedactor(service: Service, view: RunView): Promise<Redactor> {
  if (view.planned) await newSearch(service, view).everywhere();
  return service.store.redactorOf(view.id);
}

function searchOf(run: Run): CredentialSearch {
  const { parent } = run.control;
  return parent ? searchOf(parent) : searches.getOrInsertComputed(run, () => newSearch(run.service, run.view));
}

function newSearch({ settings, store }: Service, { id, workspace }: RunView): CredentialSearch {
  return new CredentialSearch(workspace, settings.home, (secrets) => store.learnSecrets(id, secrets));
}
