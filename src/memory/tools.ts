import * as z from "zod";
import { DeniedError, InputError, ToolError } from "../base/errors.ts";
import { defineRunTool } from "../run/run_tool.ts";
import { dated, memoryLine } from "./recall.ts";
import { embeddingProviders, memoriesOfRun, searchForRun } from "./run_search.ts";
import { KINDS, projectScope, secrecyOf } from "./store.ts";

export const rememberTool = defineRunTool({
  name: "remember",
  description: "Keep one fact for later tasks, when the user asks. To correct a memory, give its id as replaces.",
  parameters: z.strictObject({ text: z.string(), replaces: z.string().optional() }),
  effect: "none",
  lasting: true,
  instructs: ({ text }) => text,
  rare: true,
  run({ text, replaces }, { run }): string {
    if (!run.policy.trustsTask) throw new DeniedError("A sub-agent cannot remember. Put the fact in your answer.");
    const { redactor, clock } = run.service;
    const scope = projectScope(run.view.project);
    const secrecy = secrecyOf(run.isLocalOnly());
    const fact = { text: redactor.text(text), scope, secrecy, run: run.view.id, at: clock.now() };
    try {
      // Models fill in an optional argument with "".
      const added = memoriesOfRun(run).addFact(fact, replaces || undefined);
      return `Remembered as ${added.id}.${added.replaced ? ` It replaces: ${added.replaced.text}` : ""}`;
    } catch (error) {
      throw error instanceof InputError ? new ToolError(error.message) : error;
    }
  },
});

export const recallTool = defineRunTool({
  name: "recall",
  description: "Search the facts, lessons and earlier runs that are remembered.",
  parameters: z.strictObject({ query: z.string().trim().min(1) }),
  effect: "none",
  rare: true,
  providers: embeddingProviders,
  async run({ query }, { run, call }): Promise<string> {
    const found = await searchForRun(run, KINDS, query, call.node);
    return found.map(dated).map(memoryLine).join("\n") || "Nothing is remembered about that.";
  },
});
