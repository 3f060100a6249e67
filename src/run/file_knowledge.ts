/** What a model has seen of a file. It is worked out from the journal, so that it holds after a resume. */
import type { Entry } from "../protocol/events.ts";
import type { FileKnowledge, FileSight } from "../protocol/file_sight.ts";
import { type CallKey, turnOfCall } from "../protocol/keys.ts";
import type { Call } from "../tools/tool.ts";
import type { Run } from "./run.ts";

interface RecordedSight {
  entry: Entry;
  saw: FileSight;
}

export function knowledgeOf(run: Run, call: Call, path: string): FileKnowledge {
  const all = sightsIn(run).filter(({ saw }) => saw.path === path);
  const encoding = all.at(-1)?.saw.encoding;
  const own = turnOfCall(call.key);
  if (!own) {
    // A node of a plan. A job's plan is run again and again on purpose, like one that a person wrote.
    return { encoding, sights: call.generated && run.policy.newlyPlanned ? all.map(({ saw }) => saw) : undefined };
  }
  const firstKept = firstKeptTurn(run, own.attempt);
  const sights = all.filter(({ entry, saw }) => {
    const other = turnOfCall(entry.key ?? "");
    // A repair or a stronger model may write again what the run itself made, since none of it is the user's.
    if (other?.attempt !== own.attempt) return all[0]?.saw.created && (saw.created !== undefined || saw.editOf);
    // The model wrote this call before it was shown what the other calls of its turn read.
    return other.turn >= firstKept && (other.turn < own.turn || !saw.lines);
  });
  const opening = run.steps.entries
    .map((entry) => entry.type === "prompt.filled" && entry.node === call.node ? `\n${entry.text}\n\n` : "").join("");
  return { encoding, opening, sights: sights.map(({ saw }) => saw) };
}

function sightsIn({ steps }: Run): RecordedSight[] {
  return steps.entries.flatMap((entry) => {
    // The entry is redacted, and a path or a digest may look like a secret.
    const saw = entry.type === "tool.finished" && entry.saw && steps.taken(entry.key as CallKey)?.saw;
    return saw ? [{ entry, saw }] : [];
  });
}

/** What was read in a turn that has since been summarised is no longer in front of the model. */
function firstKeptTurn({ steps }: Run, attempt: string): number {
  let [turn, firstKept] = [0, 0];
  for (const entry of steps.entries) {
    if (!entry.key?.startsWith(attempt)) continue;
    if (entry.type === "tool.finished") turn = turnOfCall(entry.key)?.turn ?? turn;
    // A turn that is kept alone may have been shortened too.
    if (entry.type === "conversation.compacted") firstKept = turn + 1 - (entry.keptTurns > 1 ? entry.keptTurns : 0);
  }
  return firstKept;
}
