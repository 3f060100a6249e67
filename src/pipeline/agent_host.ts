import { excerpt } from "../protocol/text.ts";
import type { AgentHost } from "../tools/agent_host.ts";
import { type Call, JOURNALED_CHARS } from "../tools/gate.ts";
import { accountFor } from "./ask_model.ts";
import { hostsWithin } from "./grant.ts";
import type { Run } from "./run.ts";

export function agentHostFor(run: Run, { node }: Call): AgentHost {
  const { core: { clock, redactor }, view: { request, planned }, steps } = run;
  return {
    clock,
    redactor,
    sandbox: run.sandboxSettings(),
    localOnly: run.isLocalOnly(),
    write: planned?.grant.write === true,
    // In a plan, --model is for the prompts.
    model: request.agent === undefined ? undefined : request.model,
    allowHost: request.allowHost ?? [],
    narrow: (hosts) => hostsWithin(hosts, run.project()?.network),
    account: (local) => accountFor(run, { stage: "execute", node }, local),
    notice: (text) => run.notice(text, node),
    record: (kind, text) => steps.append({ type: "agent.spoke", node, kind, text: excerpt(text, JOURNALED_CHARS) }),
  };
}
