/**
 * An agent's permissions in words. Parts of them are untrusted, so each is kept on one line with its control characters
 * shown.
 */
import { isPrivateHost } from "../../sandbox/egress/hosts.ts";
import { visible } from "../base/terminal_text.ts";
import { formatUsd } from "../base/text.ts";
import type { AgentBackend } from "./backend.ts";
import type { Manifest } from "./manifest.ts";
import type { AgentOrigin, Package } from "./package.ts";
import type { ApprovedAgent } from "./store.ts";

const ACCESS = { none: "no access", readonly: "read only", readwrite: "read and write" };

export interface ApprovalDetails {
  backend: AgentBackend;
  workspace: string;
  /** Who would answer its calls to a model. */
  providers: string[];
  budgetUsd: number;
  /** The version that was approved before. */
  earlier?: Manifest;
}

export function describeAgent({ manifest, origin, dependencies }: Package, details: ApprovalDetails): string[] {
  const { name, display_name, version, description, author, permissions, runtime } = manifest;
  const { backend: { settings, unenforced }, earlier } = details;
  const isNew = (changed: boolean | undefined): string => changed ? " (new)" : "";
  const limit = (kind: "memory" | "cpu", text: string): string =>
    unenforced.includes(kind) ? `${text} (NOT enforced by ${settings.backend})` : text;
  const access = permissions.filesystem.workspace;
  const by = [author?.name, author?.github && `@${author.github}`].filter(Boolean).join(" ");
  const model = runtime.default_model ? ` (${runtime.default_model.model})` : "";

  const rows: Record<string, string[]> = {
    Agent: [[display_name ? `${display_name} (${name})` : name, version].filter(Boolean).join(" ")],
    About: description ? [description] : [],
    Author: by ? [`${by} (as it says itself)`] : [],
    From: [describeOrigin(origin)],
    Workspace: [
      (access === "none" ? ACCESS.none : `${ACCESS[access]}: ${details.workspace}`) +
      isNew(earlier && earlier.permissions.filesystem.workspace !== access),
    ],
    Secrets: permissions.filesystem.credentials.map((path) =>
      `may read ${path}${isNew(earlier && !earlier.permissions.filesystem.credentials.includes(path))}`
    ),
    Network: permissions.network.map(({ domain, reason = "no reason given" }) =>
      domain + (isPrivateHost(domain) ? " (on your own machine or network)" : "") +
      `${isNew(earlier?.permissions.network.every((known) => known.domain !== domain))}: ${reason}`
    ),
    Models: details.providers.length === 0 ? [] : [
      details.providers.join(" and ") + model,
      `at your cost, up to ${formatUsd(details.budgetUsd)} a run; it never gets your key`,
    ],
    Packages: dependencies.names.length > 0 ? [`${dependencies.names.join(", ")} (${dependencies.manager})`] : [],
    Limits: [
      `${limit("memory", `${settings.memory_mb} MB of memory`)}, ${limit("cpu", `${settings.cpus} CPU`)}`,
      `${runtime.resources.max_duration} s for a message, ${runtime.resources.max_session_duration} s in all`,
    ],
    Sandbox: [settings.backend],
  };
  if (permissions.network.length === 0) rows.Network = ["none"];
  return Object.entries(rows).flatMap(([label, texts]) =>
    texts.map((text, index) => `${(index === 0 ? label : "").padEnd(11)}${visibleLine(text)}`)
  );
}

export function describeOrigin({ source, ref, commit }: AgentOrigin): string {
  return visibleLine(source + (commit ? ` at ${ref ? `${ref}, ` : ""}commit ${commit.slice(0, 12)}` : ""));
}

/** For the card of a plan that uses it. */
export function summaryOf({ id, origin, manifest: { permissions } }: ApprovedAgent): string {
  const hosts = permissions.network.map(({ domain }) => domain).join(", ") || "none";
  const { workspace, credentials } = permissions.filesystem;
  const secrets = credentials.length > 0 ? `, with the secrets in ${credentials.join(", ")}` : "";
  return visibleLine(
    `Agent ${id}, from ${origin.source}, has its own permissions ` +
      `(workspace: ${ACCESS[workspace]}${secrets}; network: ${hosts}). Undo leaves its state.`,
  );
}

function visibleLine(text: string): string {
  return visible(text.replace(/\s+/g, " "));
}
