/** Forgetting a memory also removes its text from the runs that stored it or were told it, and from the file. */
import { InputError } from "../base/errors.ts";
import type { RunEvent } from "../protocol/events.ts";
import { maskFor } from "../secrets/scanner.ts";
import type { Store } from "../store/store.ts";
import { textsOf } from "../store/texts.ts";
import { withoutAnswer } from "./recall.ts";
import type { Memories, StoredMemory } from "./store.ts";

/** It has the form of a mask, so that a run which goes on cannot write it into a file. */
const FORGOTTEN = maskFor("forgotten");
/** These fields hold the journal's own names, which a short memory could happen to equal. */
const NAMES = new Set(
  `type id kind node needs tool tools name status stage outcome verdict decision mode origin model user family run
  after project workspace cwd path file files grant ceiling`.split(/\s+/),
);

export function forget(store: Store, memories: Memories, forgotten: StoredMemory[]): void {
  const { database } = store;
  database.transaction(() => {
    for (const [run, known] of runsThatKnow(store, memories.user, forgotten)) {
      const pattern = patternOf(known);
      store.rewriteEvents(run, (event) => erase(event, pattern) as RunEvent);
      eraseCopies(store, memories, run, pattern);
    }
    for (const { id } of forgotten) memories.forget(id);
    // The index keeps the start of some words in its directory of pages.
    database.run("INSERT INTO memory_words (memory_words) VALUES ('rebuild')");
  });
  if (!database.eraseDeleted()) {
    throw new InputError(
      `The memory is forgotten, but another process is reading ${database.path}, so its log may still hold the text. ` +
        "The log is removed when the last agentcore process ends.",
    );
  }
}

/** A run may pass on what it knows to its forks, its children and its follow-ups. */
function runsThatKnow({ database }: Store, user: string, forgotten: StoredMemory[]): Map<string, Set<StoredMemory>> {
  const byId = new Map(forgotten.map((memory) => [memory.id, memory]));
  const knowing = new Map<string, Set<StoredMemory>>();
  const tell = (run: string, memory?: StoredMemory): void =>
    void (memory && knowing.getOrInsertComputed(run, () => new Set()).add(memory));

  for (const memory of forgotten) if (memory.run && memory.kind === "fact") tell(memory.run, memory);
  const mentions = database.all<{ run: string; event: string }>(
    `SELECT run_id AS run, concat(event, ${textsOf("events")}) AS event
     FROM events JOIN runs ON runs.id = run_id WHERE user_id = ?
     AND (event ->> 'type' = 'memory.recalled' OR event ->> 'tool' IN ('remember', 'recall'))`,
    user,
  );
  for (const { run, event } of mentions) for (const word of event.match(/\w+/g) ?? []) tell(run, byId.get(word));

  const runs = database.all<{ id: string; sources: string }>(
    `SELECT id, json_array(family, delegator, event ->> '$.parent.run', event ->> '$.request.after',
       (SELECT id FROM runs AS other WHERE chat = runs.chat AND n < runs.n ORDER BY n DESC LIMIT 1)) AS sources
     FROM runs JOIN events ON run_id = id AND seq = 1 WHERE user_id = ? ORDER BY n`,
    user,
  );
  const sql = "SELECT id, delegator FROM runs WHERE user_id = ? AND delegator IS NOT NULL ORDER BY n DESC";
  for (const { id, delegator } of database.all<{ id: string; delegator: string }>(sql, user)) {
    knowing.get(id)?.forEach((memory) => tell(delegator, memory));
  }
  for (const { id, sources } of runs) {
    for (const source of JSON.parse(sources)) knowing.get(source)?.forEach((memory) => tell(id, memory));
  }
  return knowing;
}

/** Case, spacing and a final stop may differ between a task, the fact that was made of it, and an answer. */
function patternOf(memories: Set<StoredMemory>): RegExp {
  const texts = [...memories].flatMap(({ text }) => [text, withoutAnswer(text)]).sort((a, b) => b.length - a.length);
  const spellings = texts.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)])
    .map((text) => text.replace(/(?<=\S)[.!]$/, "").split(/\s+/).map(RegExp.escape).join(String.raw`[\s\p{Cc}]+`));
  return new RegExp(`(?<![a-z\\d]|\\[redacted:)(?:${[...new Set(spellings)].join("|")})(?![a-z\\d])`, "giu");
}

/** Returns the value itself if it does not hold the text. */
function erase(value: unknown, pattern: RegExp): unknown {
  if (typeof value === "string") return value.replace(pattern, FORGOTTEN);
  if (typeof value !== "object" || value === null) return value;
  const before = Object.entries(value);
  const after = before.map(([name, inner]) => [name, NAMES.has(name) ? inner : erase(inner, pattern)] as const);
  if (after.every(([, inner], index) => inner === before[index]![1])) return value;
  return Array.isArray(value) ? after.map(([, inner]) => inner) : Object.fromEntries(after);
}

/** A run's summary, lessons and notices quote its task and its answer. */
function eraseCopies({ database, outbox }: Store, memories: Memories, run: string, pattern: RegExp): void {
  type Quoting = { id: string; text: string };
  const made =
    "SELECT id, key || ' ' || text AS text FROM memories WHERE user_id = ? AND run_id = ? AND kind != 'fact'";
  for (const { id, text } of database.all<Quoting>(made, memories.user, run)) {
    if (text.search(pattern) >= 0) memories.forget(id);
  }
  outbox.rewrite(run, (text) => text.replace(pattern, FORGOTTEN));
}
