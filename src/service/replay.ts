/** Runs the pipeline again over a recording, with no model call and no side effect. */
import { AGENT_TRAITS } from "../agents/tools.ts";
import { oneLine } from "../base/text.ts";
import { recordedCreatedTool } from "../created_tools/tools.ts";
import { runStages } from "../pipeline/pipeline.ts";
import { isAgentTool } from "../protocol/agent.ts";
import type { Ending, Entry } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { Waiting } from "../run/approvals.ts";
import { Run } from "../run/run.ts";
import { Divergence } from "../run/steps.ts";
import { stepsInMemory } from "../run/steps_in_memory.ts";
import type { Redactor } from "../secrets/redact.ts";
import { isMcpName } from "../tools/mcp/names.ts";
import { recordedTool } from "../tools/mcp/tools.ts";
import { webSearch } from "../tools/web/tools.ts";
import type { Service } from "./service.ts";
import { builtInTools } from "./tools.ts";

export interface Replayed {
  view: RunView;
  /** How many steps came from the recording. */
  steps: number;
  divergence?: { step: string; reason: string };
}

/** A recording is redacted already. Doing it again with other secrets would change what its steps were given. */
const AS_RECORDED: Redactor = {
  text: (text) => text,
  value: (json) => json,
  stream: () => ({ push: (chunk) => chunk, end: () => "" }),
  including: () => AS_RECORDED,
};

export async function replayRun(service: Service, entries: Entry[]): Promise<Replayed> {
  const recording = stepsInMemory(entries);
  const recorded = recording.view;
  const started = {
    ...entries[0],
    request: { ...recording.started.request, dryRun: recorded.request.dryRun },
  } as Entry;
  const steps = stepsInMemory([started], recording);
  await service.loadTools({});
  const names = entries.flatMap((entry) =>
    entry.type === "workspace.surveyed" ? entry.tools : entry.type === "plan.made" ? entry.grant.tools : []
  );
  // The recording may come from a machine that had a search provider, other MCP servers or other created tools.
  const tools = builtInTools(service.settings).set(webSearch.name, webSearch);
  for (const name of names.filter((name) => !tools.has(name))) {
    const tool = isMcpName(name)
      ? service.tools.get(name) ?? recordedTool(name)
      : recordedCreatedTool(name, recorded.user);
    tools.set(name, isAgentTool(name) ? { ...tool, ...AGENT_TRAITS } : tool);
  }
  const run = new Run({ ...service, tools, redactor: AS_RECORDED }, steps, {
    signal: new AbortController().signal,
    attended: false,
  });

  let ending: Ending;
  let divergence: Replayed["divergence"];
  try {
    ending = await runStages(run);
    if (recorded.stop?.early) ending = recorded.stop;
    else if (recorded.stop) divergence = difference(recorded, steps.view, ending);
  } catch (error) {
    if (!(error instanceof Divergence || error instanceof Waiting)) throw error;
    const ranOut = error instanceof Waiting || error.kind === "missing";
    ending = recorded.stop ?? { status: recorded.status };
    if (!ranOut || recorded.stop && !recorded.stop.early) {
      divergence = { step: error instanceof Waiting ? error.approvalIds.join(", ") : error.key, reason: error.message };
    }
  }
  if (divergence) {
    ending = { status: "failed", error: `The replay diverged at ${divergence.step}: ${divergence.reason}.` };
  }
  await steps.append({ ...ending, type: "run.stopped", files: recorded.files });
  const taken = steps.entries.filter(({ key, type }) => key !== undefined && type !== "stage.started");
  return { view: steps.view, steps: taken.length, divergence };
}

function difference(recorded: RunView, replayed: RunView, ending: Ending): Replayed["divergence"] {
  const pairs: [string, unknown, unknown][] = [
    ...[...recorded.nodes].map(([id, { status, output }]): [string, unknown, unknown] => {
      const node = replayed.nodes.get(id);
      return [`node/${id}`, [status, output], [node?.status, node?.output]];
    }),
    ["the verdict", recorded.audit?.verdict, (ending.audit ?? replayed.audit)?.verdict],
    ["the end", [recorded.status, recorded.stop?.answer], [ending.status, ending.answer]],
  ];
  for (const [step, was, is] of pairs) {
    const [before, after] = [was, is].map((value) => JSON.stringify(value ?? null));
    if (before !== after) {
      return {
        step,
        reason: `it gave ${oneLine(after ?? "", 80)} where the recording has ${oneLine(before ?? "", 80)}`,
      };
    }
  }
}
