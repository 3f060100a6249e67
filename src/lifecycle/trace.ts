/** A trace is a run's redacted journal as a file: a header line, then one entry a line. */
import * as z from "zod";
import { InputError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { printableJson } from "../base/terminal_text.ts";
import { type Entry, Envelope, RunEvent } from "../protocol/events.ts";
import { updatedRedactor } from "../run/credentials.ts";
import type { Service } from "../run/run.ts";
import { readEntries, viewRun } from "./queries.ts";

const FORMAT = "agentcore-trace";
const VERSION = 1;

export async function exportTrace(service: Service, id: string): Promise<string> {
  // Redacted again, for secrets that were added to the settings after the run.
  const redactor = await updatedRedactor(service, viewRun(service, id));
  const stored = await readEntries(service, id);
  const redacted = redactor.value(stored);
  // Fingerprints are of the text as it was, so they would no longer fit.
  const entries = redacted === stored ? stored : redacted.map((entry) => ({ ...entry, fingerprint: undefined }));
  return [{ format: FORMAT, version: VERSION }, ...entries].map((line) => `${printableJson(line)}\n`).join("");
}

export function parseTrace(text: string, name: string): Entry[] {
  const lines = text.split(/\r?\n/).map((content, index) => ({ content, place: `${name}:${index + 1}` }));
  const [first, ...rest] = lines.filter(({ content }) => content.trim() !== "");
  const header = z.object({ format: z.literal(FORMAT), version: z.number() }).safeParse(
    parseJson(first?.content ?? ""),
  );
  if (!header.success) throw new InputError(`${name} is not a trace. Make one with \`agentcore export RUN FILE\`.`);
  if (header.data.version > VERSION) {
    throw new InputError(`${name} was written by a newer agentcore. Upgrade to replay it.`);
  }

  const entries = rest.map(({ content, place }, index): Entry => {
    const json = parseJson(content);
    if (json === undefined) throw new InputError(`${place}: this line is not JSON. The trace may have been cut short.`);
    const issue = (Envelope.safeParse(json).error ?? RunEvent.safeParse(json).error)?.issues[0];
    if (issue) throw new InputError(`${place}: ${[...issue.path, issue.message].join(": ")}`);
    // Kept as it came: parsing would reorder the keys that fingerprints were taken of.
    return { ...json as Entry, seq: index + 1 };
  });
  if (entries[0]?.type !== "run.started") throw new InputError(`${name}: a trace must begin with a run.started event.`);
  return entries;
}
