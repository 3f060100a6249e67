import type { Redactor } from "../config/redact.ts";
import type { SandboxSettings } from "../config/settings.ts";
import type { Account } from "../protocol/cost.ts";
import type { EventOf } from "../protocol/events.ts";
import type { Clock } from "../protocol/wait.ts";

/** What a run lends to a packaged agent that works within it. */
export interface AgentHost {
  clock: Clock;
  redactor: Redactor;
  sandbox: SandboxSettings;
  localOnly: boolean;
  /** Whether the run may write its workspace. */
  write: boolean;
  /** A model that the user chose in place of the agent's own. */
  model?: string;
  /** From --allow-host. */
  allowHost: string[];
  /** Those of the hosts that the run's project allows. */
  narrow(hosts: string[]): Promise<string[]>;
  account(local: boolean): Promise<Account>;
  notice(text: string): Promise<void>;
  record(kind: EventOf<"agent.spoke">["kind"], text: string): Promise<void>;
}
