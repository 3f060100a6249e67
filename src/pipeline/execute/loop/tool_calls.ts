import type { LoadedSkills } from "../../../instructions/loaded_skills.ts";
import { pictureOf } from "../../../media/read_picture.ts";
import { editArgs, type ToolCall } from "../../../protocol/conversation.ts";
import type { ToolResult } from "../../../protocol/events.ts";
import type { CallKey } from "../../../protocol/keys.ts";
import type { KeptMessage } from "../../../run/fit_messages.ts";
import { passGate, resultOfCall } from "../../../run/gate/gate.ts";
import type { Assignment, Method } from "../../../run/method.ts";
import type { Run } from "../../../run/run.ts";
import { hasReadUntrusted } from "../../../run/untrusted.ts";
import { acts } from "../../../tools/tool.ts";
import { howToAsk } from "../tools/request_permission.ts";
import type { LoopGuard } from "./guard.ts";
import { outputCharsFor } from "./limits.ts";
import { isCut, type Reader, toolMessage } from "./tool_report.ts";

/** Takes a model's calls to the gate, and words the results for it. */
export class ToolCalls {
  /** Some output was untrusted. */
  untrusted = false;
  /** Some call did more than read and think. */
  acted = false;
  /** Such a call succeeded. */
  worked = false;
  /** The user has refused a call. */
  refused = false;
  readonly #reader: Reader;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly method: Method,
    private readonly skills: LoadedSkills,
  ) {
    this.#reader = { model: assignment.model, summaryLines: method.output.summaryLines };
  }

  /** Every call gets a message, even one that the guard does not let run. */
  async answer(key: CallKey, call: ToolCall, guard: LoopGuard): Promise<KeptMessage> {
    const { run } = this;
    if (!guard.admitsCall()) return { role: "tool", callId: call.id, name: call.name, text: "Not run.", failed: true };

    const result = await run.steps.step(key, () => this.#perform(key, call), run.fingerprint([call.name, call.args]));
    const isAction = acts(run.service.tools.get(result.tool));
    this.untrusted ||= result.untrusted === true;
    this.refused ||= result.outcome === "skipped";
    this.acted ||= isAction;
    this.worked ||= isAction && result.outcome === "done";
    const advice = [howToAsk(this.assignment.tools, result), guard.observe(key, call, result)];
    const message = toolMessage(run, this.#reader, call, result, advice);
    return { ...message, images: pictureOf(result), keep: message.keep ?? this.skills.keep(result, message.text) };
  }

  async #perform(key: CallKey, written: ToolCall): Promise<ToolResult> {
    const { run, method, assignment: { node, role, model, tools: allowed, onApproval } } = this;
    const { name, args, invalid, answer } = method.offer.resolve(written);
    const call = { key, node: node.id, tool: name };
    if (invalid) return resultOfCall(call, { outcome: "failed", error: invalid });
    if (answer !== undefined) return resultOfCall(call, { outcome: "done", output: answer });

    const tool = run.service.tools.get(name);
    const timeoutMs = run.nodeTimeoutMs();
    const result = await passGate(run, {
      ...call,
      // A model cannot give a command more time than the user has.
      args: Number(args.timeout) * 1000 > timeoutMs ? editArgs(args, { timeout: null }) : args,
      allowed,
      widens: onApproval.includes(name),
      highRisk: node.risk === "high" && acts(tool),
      generated: true,
      caller: { role, profile: node.profile },
      outputChars: outputCharsFor(run, model, tool),
      timeoutMs,
    });
    // Piped text, long outputs and the attachments of earlier runs are all kept in that folder.
    if (JSON.stringify(args).includes(run.inputs) && hasReadUntrusted(run.steps.entries)) result.untrusted = true;
    if (!isCut(run, this.#reader, run.service.redactor.value(result))) return result;
    // A read that is cut once more does not show the lines that it claims.
    if (result.saw?.lines) result.saw.lines.last = 0;
    if (result.file || !method.output.keepOutput) return result;
    return { ...result, file: run.storeText(`${key}.txt`, run.service.redactor.text(result.output)) };
  }
}
