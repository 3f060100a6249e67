/** The auditor's tools, for evidence that did not fit. None of them can change the workspace. */
import { count, excerpt, oneLine } from "../../base/text.ts";
import type { Args, ToolCall, ToolSpec } from "../../protocol/conversation.ts";
import type { AuditReading, ToolResult } from "../../protocol/events.ts";
import { type CallKey, keys, type ModelKey } from "../../protocol/keys.ts";
import { callTool, resultOfCall } from "../../run/gate/gate.ts";
import type { Run } from "../../run/run.ts";
import { markIfUntrusted, markUntrusted } from "../../run/untrusted.ts";
import { tryProgram } from "../../small_models/trial.ts";
import { readFile } from "../../tools/files/read.ts";
import { shell } from "../../tools/shell/tools.ts";
import { specOf, toolsNamed } from "../../tools/spec.ts";
import { pageName } from "./evidence.ts";

const FILE_TOOLS = [readFile.name, "list_files", "search_files"];
const OUTPUT_CHARS = 30_000;

const READ_EVIDENCE: ToolSpec = {
  name: "read_evidence",
  description: "Read a page of the evidence.",
  parameters: { type: "object", properties: { page: { type: "integer" } }, required: ["page"] },
};

const RUN_CHECK: ToolSpec = {
  name: "run_check",
  description: "Run a shell command, such as the tests, on a copy of the folder, with no network.",
  parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

/** Answers one auditor's calls, and keeps count of what it has seen. */
export class EvidenceReader {
  /** Empty if the first message held everything. */
  readonly specs: ToolSpec[];
  readonly #unreadPages: Set<number>;
  readonly #unreadFiles: Set<string>;

  constructor(private readonly run: Run, private readonly round: number, private readonly reading: AuditReading) {
    const { pages, required, opaque } = reading;
    this.#unreadPages = new Set(Array.from({ length: required }, (_, index) => index + 1));
    this.#unreadFiles = new Set(opaque);
    // The auditor is held to the run's grant, like any other model.
    const granted = run.planned.grant.tools;
    const fileTools = toolsNamed(run.service.tools, FILE_TOOLS.filter((name) => granted.includes(name)));
    this.specs = pages + opaque.length === 0 ? [] : [
      ...pages > 0 ? [READ_EVIDENCE] : [],
      ...[...fileTools.values()].map(specOf),
      ...granted.includes(shell.name) ? [RUN_CHECK] : [],
    ];
  }

  /** What stands in the way of a pass. */
  unseen(): string | undefined {
    const pages = this.#unreadPages.size > 0 ? [`${count(this.#unreadPages.size, "page")} of the evidence`] : [];
    return oneLine([...pages, ...this.#unreadFiles].join(", "), 300) || undefined;
  }

  async answer(turn: ModelKey, number: number, { name, args, invalid }: ToolCall): Promise<string> {
    if (invalid) return `Error: ${invalid}`;
    if (!this.specs.some((spec) => spec.name === name)) return `Error: There is no tool "${name}".`;
    if (name === READ_EVIDENCE.name) return await this.#page(keys.call(turn, number), Number(args.page));
    if (name !== RUN_CHECK.name) return await this.#look(keys.call(turn, number), name, args);
    const program = { language: "shell", code: String(args.command) } as const;
    const { output, error } = await tryProgram(this.run, keys.trial(turn, number), "audit", program);
    return markIfUntrusted(this.run.view, `${output}\n${error === undefined ? "It succeeded." : `Error: ${error}`}`);
  }

  async #page(key: CallKey, page: number): Promise<string> {
    const { run } = this;
    const { outcome, output } = await run.steps.step(key, async (): Promise<ToolResult> => {
      const text = await Deno.readTextFile(run.storedFile(pageName(this.round, page))).catch(() => undefined);
      return resultOfCall({ tool: READ_EVIDENCE.name }, { outcome: text ? "done" : "failed", output: text ?? "" });
    });
    if (outcome !== "done") return `Error: The pages are 1 to ${this.reading.pages}.`;
    this.#unreadPages.delete(page);
    return output;
  }

  async #look(key: CallKey, tool: string, args: Args): Promise<string> {
    const { run } = this;
    const result = await callTool(run, { key, tool, args, generated: true, timeoutMs: run.nodeTimeoutMs() });
    if (result.outcome !== "done") return `Error: ${result.error}`;
    const isWhole = Object.keys(args).length === 1 && !result.file && result.output.length <= OUTPUT_CHARS;
    if (tool === readFile.name && isWhole) this.#unreadFiles.delete(String(args.path).replace(/^\.\//, ""));
    const text = excerpt(run.service.redactor.text(result.output), OUTPUT_CHARS) || "(nothing)";
    return result.untrusted ? markUntrusted(text) : markIfUntrusted(run.view, text);
  }
}
