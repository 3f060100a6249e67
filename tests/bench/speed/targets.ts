/** The table of targets. Each holds if the median of `ours` is at most `most` times that of `theirs`. */
import { agentcore, codex, pi } from "./agents.ts";
import {
  langGraphChain,
  memoryOfOneReply,
  oneReply,
  ourChain,
  shellSteps,
  type Trial,
  withHistory,
  withoutHistory,
} from "./trials.ts";

export interface Target {
  /** Selects it on the command line. */
  name: string;
  title: string;
  unit: string;
  ours: Trial;
  beside: string;
  /** Its name for `--without`. Absent where agentcore is compared with itself. */
  peer?: string;
  /** Absent where the peer is left out. */
  theirs?: Trial;
  most: number;
}

const reply = { ours: oneReply(agentcore), beside: "pi", peer: "pi", theirs: oneReply(pi) };
const start = { ...reply, name: "start", title: "Start to first model request", unit: "ms" };
const step = { name: "step", title: "A sandboxed shell step", unit: "ms", ours: shellSteps(agentcore) };
const piStep = { ...step, beside: "pi, no sandbox", peer: "pi", theirs: shellSteps(pi) };
const FIRST_STEP = { length: 1, latencyMs: 300 };
const chain = ourChain(200);

export const TARGETS: Target[] = [
  { ...start, beside: "Codex", peer: "codex", theirs: oneReply(codex), most: 0.7 },
  { ...start, most: 0.2 },
  { ...piStep, most: 0.75 },
  { ...step, beside: "Codex, sandboxed", peer: "codex", theirs: shellSteps(codex), most: 0.15 },
  {
    ...piStep,
    name: "first-step",
    title: "A run's first shell step, with a model that takes 300 ms",
    ours: shellSteps(agentcore, FIRST_STEP),
    theirs: shellSteps(pi, FIRST_STEP),
    most: 1,
  },
  {
    ...reply,
    name: "memory",
    title: "Peak memory for one reply, of the whole process tree",
    unit: "MiB",
    ours: memoryOfOneReply(agentcore),
    theirs: memoryOfOneReply(pi),
    most: 0.6,
  },
  { ...reply, name: "request", title: "First request of a direct task", unit: "bytes", most: 1.25 },
  {
    name: "chain",
    title: "A journaled node, in a chain of 200",
    unit: "ms",
    ours: chain,
    beside: "LangGraph.js",
    peer: "langgraph",
    theirs: langGraphChain(200),
    most: 0.3,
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
