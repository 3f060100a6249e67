/** An agent's connections: to its declared hosts and to the gateway, and to nothing else. */
import { createEgress, hostMatches } from "../../sandbox/egress/allowlist.ts";
import type { Egress } from "../../sandbox/egress/egress.ts";
import { joinHostPort } from "../../sandbox/egress/hosts.ts";
import { DeniedError } from "../base/errors.ts";
import { clip } from "../base/text.ts";
import { hostsWithin } from "../run/grant.ts";
import type { Run } from "../run/run.ts";
import { GATEWAY_HOST } from "./gateway/gateway.ts";
import { apiAt } from "./gateway/providers.ts";
import type { ApprovedAgent } from "./store.ts";

export function networkFor(
  { manifest, approval }: ApprovedAgent,
  gatewayPort: number | undefined,
  run: Run,
  warn: (text: string) => void,
): Egress {
  const declared = manifest.permissions.network.map(({ domain }) => domain);
  const hosts = hostsWithin(declared, run.project()?.network);
  const privateHosts = [...approval.privateHosts, ...run.options.allowHost ?? []];
  const allowlist = createEgress({ hosts, privateHosts, onDenied: warn });

  function refusalOf(name: string, port: number): string | undefined {
    const isIn = (patterns: string[]): boolean => patterns.some((pattern) => hostMatches(pattern, name, port));
    if (!isIn(declared)) return "agent.yaml does not declare it";
    const api = apiAt(name, port, run.service.settings);
    if (api) return `calls to a model go through agentcore, at the address in ${api.toUpperCase()}_BASE_URL`;
    if (!isIn(hosts)) return "the project does not allow it";
  }

  return {
    admit(name, port, signal) {
      if (name === GATEWAY_HOST && port === gatewayPort) return Promise.resolve(["127.0.0.1"]);
      const refusal = refusalOf(name, port);
      if (!refusal) return allowlist.admit(name, port, signal);
      const message = `Cannot connect to ${joinHostPort(clip(name, 253), port)}: ${refusal}.`;
      warn(message);
      return Promise.reject(new DeniedError(message));
    },
  };
}
