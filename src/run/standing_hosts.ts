import { hostsWithin } from "./grant.ts";
import type { Run } from "./run.ts";

/**
 * The hosts that `allow_hosts` admits for a run, as `--allow-host` would. The list in the settings does not lift a
 * project's limit on the network. `granted` are the hosts of the run's grant.
 */
export function standingHosts(run: Run, granted: string[]): string[] {
  const { parent } = run.control;
  if (parent) return standingHosts(parent, parent.planned.grant.hosts);
  const project = run.project();
  const hosts = [...hostsWithin(run.service.settings.allow_hosts, project?.network), ...project?.allow_hosts ?? []];
  return run.policy.standingHosts === "all" ? hosts : hostsWithin(hosts, granted);
}
