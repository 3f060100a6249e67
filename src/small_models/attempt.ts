/** The one way into this folder: it picks the aids for a model, and with them adjusts the loop or replaces it. */
import { paragraphs } from "../base/text.ts";
import { offerFor } from "../context/offer.ts";
import type { Aids } from "../protocol/aids.ts";
import type { Assignment, Attempt, Method } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { AnswerChecks } from "./answer_checks.ts";
import { askAndVote } from "./ask_and_vote.ts";
import { chooseAids, mayFallBack } from "./choose.ts";
import { inspectionFor } from "./inspect.ts";
import { NEEDS_WORDS, Programmer } from "./programmer.ts";
import BARE_PROMPT from "./prompts/bare.txt" with { type: "text" };
import { Succession } from "./succession.ts";

/** The cheap model's and the worker's. */
const ATTEMPTS = 2;

export async function beginAttempt(
  run: Run,
  assignment: Assignment,
  startLoop: (run: Run, assignment: Assignment, method: Method) => Attempt,
): Promise<Attempt> {
  const aids = await chooseAids(run, assignment);
  const loop = (given: Assignment): Attempt => startLoop(run, given, methodOf(run, given, aids));
  // The second method's steps need keys of their own.
  const second = { ...assignment, attempt: assignment.attempt + ATTEMPTS };
  if (aids.way === "program") {
    const inspection = await inspectionFor(run, assignment);
    return new Succession(
      new Programmer(run, assignment, inspection, aids.vote),
      ({ error }) => error === NEEDS_WORDS ? loop({ ...second, text: inspection.text }) : undefined,
    );
  }
  if (!aids.fallback) return loop(assignment);
  return new Succession(loop(assignment), async (failure) => {
    if (!await mayFallBack(run, second, failure)) return undefined;
    return new Programmer(run, second, await inspectionFor(run, second), aids.fallback);
  });
}

/** With no aids on, as for a capable model, this asks once for each turn and takes any answer. */
function methodOf(run: Run, { node, model, tools, onApproval, text, question }: Assignment, aids: Aids): Method {
  const onlyAnswers = aids.way === "answer";
  const task = onlyAnswers && aids.samples > 1 ? question ?? text : text;
  return {
    system: onlyAnswers || aids.way === "bare" ? BARE_PROMPT : undefined,
    opening: paragraphs(task, aids.strictJson && "Give the answer as one JSON object."),
    offer: offerFor(run.service.tools, onlyAnswers ? [] : [...tools, ...onApproval], node, model, aids.way === "bare"),
    output: aids,
    async ask(question, callsLeft) {
      // A vote that was chosen for programs is not one on each call.
      const result = await askAndVote(
        run,
        aids.way === "program" ? { ...aids, vote: undefined } : aids,
        callsLeft,
        question,
      );
      const { reply } = result;
      // A small model's later calls in a turn rest on results that it has invented.
      const isOneAtATime = model.size === "tiny" && aids.way !== "bare" && reply && reply.calls.length > 1;
      return isOneAtATime ? { ...result, reply: { text: "", calls: reply.calls.slice(0, 1) } } : result;
    },
    newReviewer: () => new AnswerChecks(run, node.id, aids),
  };
}
