/** The table of targets. Each holds if the median of `ours` is at most `most` times that of `theirs`. */
import { agentcore, codex, configuredAgentcore, pi } from "./agents.ts";
import { langGraphChain, oneReply, ourChain, shellSteps, type Trial, withHistory, withoutHistory } from "./trials.ts";

export interface Target {
  /** Selects it on the command line. */
  name: string;
  title: string;
  unit: string;
  /** Which of the trials' figures, if not the one named after the unit. */
  figure?: string;
  ours: Trial;
  beside: string;
  /** Its name for `--without`. Absent where agentcore is compared with itself. */
  peer?: string;
  /** Absent where the peer is left out. */
  theirs?: Trial;
  /** Absent in a row that has no target, and shows what another row leaves out. */
  most?: number;
}

const reply = { ours: oneReply(agentcore), beside: "pi", peer: "pi", theirs: oneReply(pi) };
const start = { ...reply, name: "start", title: "Start to first model request", unit: "ms" };
const step = { name: "step", title: "A sandboxed shell step", unit: "ms", ours: shellSteps(agentcore) };
const piStep = { ...step, beside: "pi, no sandbox", peer: "pi", theirs: shellSteps(pi) };
const chain = ourChain(200);

export const TARGETS: Target[] = [
  { ...start, beside: "Codex", peer: "codex", theirs: oneReply(codex), most: 1 },
  { ...start, most: 0.25 },
  { ...piStep, most: 1 },
  { ...step, beside: "Codex, sandboxed", peer: "codex", theirs: shellSteps(codex), most: 0.15 },
  { ...reply, name: "memory", title: "Peak memory for one reply", unit: "MiB", most: 0.75 },
  { ...reply, name: "request", title: "First request of a direct task", unit: "bytes", most: 1.25 },
  {
    name: "chain",
    title: "A journaled node, in a chain of 200",
    unit: "ms",
    ours: chain,
    beside: "LangGraph.js",
    peer: "langgraph",
    theirs: langGraphChain(200),
    most: 1 / 3,
  },
  {
    name: "long-chain",
    title: "The same, in a chain of 2,000",
    unit: "ms",
    ours: ourChain(2000),
    beside: "itself at 200",
    theirs: chain,
    most: 1.3,
  },
  history("runs", /^RUN.*\n(\w+ +done .*\n){20}$/),
  history("cost", /^Total +~?\$[\d,]{3,}/m),
  { ...start, title: "Start, with a config.yaml", ours: oneReply(configuredAgentcore) },
  { ...piStep, title: "The first shell step of a run", figure: "firstMs" },
];

function history(command: string, expected: RegExp): Target {
  return {
    name: "history",
    title: `\`${command}\` with 100,000 stored runs`,
    unit: "ms",
    ours: withHistory(command, expected),
    beside: "itself with none",
    theirs: withoutHistory(command),
    most: 2,
  };
}
