/** The one way into this folder: it picks the aids for a model, and with them adjusts the loop or replaces it. */
import { paragraphs } from "../base/text.ts";
import { offerFor } from "../context/offer.ts";
import type { Aids } from "../protocol/aids.ts";
import type { Assignment, Attempt, Method } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { acts } from "../tools/tool.ts";
import { AnswerChecks } from "./answer_checks.ts";
import { askAndVote } from "./ask_and_vote.ts";
import { chooseAids, mayFallBack } from "./choose.ts";
import { inspectionFor } from "./inspect.ts";
import { Programmer } from "./programmer.ts";
import BARE_PROMPT from "./prompts/bare.txt" with { type: "text" };
import READING_PROMPT from "./prompts/reading.txt" with { type: "text" };
import { readingFor } from "./reading.ts";
import { Succession } from "./succession.ts";
import { asksForAnswer, kindOfTask } from "./task_kind.ts";

type LoopStarter = (assignment: Assignment, aids?: Aids) => Attempt;

/** The cheap model's and the worker's. */
const ATTEMPTS = 2;

export async function beginAttempt(
  run: Run,
  assignment: Assignment,
  startLoop: (run: Run, assignment: Assignment, method: Method) => Attempt,
): Promise<Attempt> {
  const aids = await chooseAids(run, assignment);
  const loop: LoopStarter = (given, how = aids) => startLoop(run, given, methodOf(run, given, how));
  if (aids.way === "program") return await attemptByKind(run, assignment, aids, loop);
  if (!aids.fallback) return loop(assignment);
  // The second method's steps need keys of their own.
  const second = { ...assignment, attempt: assignment.attempt + ATTEMPTS };
  return new Succession(loop(assignment), async (failure) => {
    if (!await mayFallBack(run, second, failure)) return undefined;
    const kind = await kindOfTask(run, second);
    return new Programmer(run, second, kind, await inspectionFor(run, second, kind), aids.fallback);
  });
}

/** Programs change files and compute. What a text says is read from it, and talk needs neither. */
async function attemptByKind(run: Run, assignment: Assignment, aids: Aids, loop: LoopStarter): Promise<Attempt> {
  // The vote was chosen for programs, and is not one on each call.
  const asking = (way: Aids["way"]): Aids => ({ ...aids, way, vote: undefined });
  const kind = await kindOfTask(run, assignment);
  const { how, text } = asksForAnswer(kind) ? await readingFor(run, assignment, kind) : { how: "program" };
  if (text !== undefined) return loop({ ...assignment, text, question: undefined }, asking("read"));
  if (how === "answer") return loop(assignment, asking("answer"));
  if (how === "tools") return loop(assignment, asking("loop"));
  if (how === "readOnlyTools") {
    const tools = assignment.tools.filter((name) => !acts(run.service.tools.get(name)));
    return loop({ ...assignment, tools, onApproval: [] }, asking("loop"));
  }
  return new Programmer(run, assignment, kind, await inspectionFor(run, assignment, kind), aids.vote);
}

/** With no aids on, as for a capable model, this asks once for each turn and takes any answer. */
function methodOf(run: Run, { node, model, tools, onApproval, text, question }: Assignment, aids: Aids): Method {
  const onlyAnswers = aids.way === "answer" || aids.way === "read";
  const task = onlyAnswers && aids.samples > 1 ? question ?? text : text;
  return {
    system: aids.way === "read" ? READING_PROMPT : onlyAnswers || aids.way === "bare" ? BARE_PROMPT : undefined,
    opening: paragraphs(task, aids.strictJson && "Give the answer as one JSON object."),
    offer: offerFor(run.service.tools, onlyAnswers ? [] : [...tools, ...onApproval], node, model, aids.way === "bare"),
    output: aids,
    async ask(question, callsLeft) {
      const result = await askAndVote(run, aids, callsLeft, question);
      const { reply } = result;
      // A small model's later calls in a turn rest on results that it has invented.
      const isOneAtATime = model.size === "tiny" && aids.way !== "bare" && reply && reply.calls.length > 1;
      return isOneAtATime ? { ...result, reply: { text: "", calls: reply.calls.slice(0, 1) } } : result;
    },
    newReviewer: () => new AnswerChecks(run, node.id, aids),
  };
}
