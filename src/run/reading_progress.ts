/** On a CPU, a local model may read a prompt for minutes before its first word. The user is told that it is at work. */
import { formatDuration, formatNumber } from "../base/text.ts";
import type { ModelInfo } from "../models/model.ts";
import type { Run } from "./run.ts";

const FIRST_NOTICE_MS = 10_000;
const LONGEST_GAP_MS = 60_000;
const CHARS_PER_TOKEN = 4;

/** Dispose of the result at the model's first word. */
export function showReading(run: Pick<Run, "notice">, model: ModelInfo, prompt: unknown, node?: string): Disposable {
  let timer: ReturnType<typeof setTimeout> | undefined;
  function wait(waitedMs: number): void {
    const gapMs = Math.min(waitedMs || FIRST_NOTICE_MS, LONGEST_GAP_MS);
    timer = setTimeout(() => {
      const tokens = formatNumber(Math.ceil(JSON.stringify(prompt).length / CHARS_PER_TOKEN / 10) * 10);
      const time = formatDuration(waitedMs + gapMs);
      void run.notice(`${model.spec} is reading a prompt of about ${tokens} tokens (${time} so far)…`, node);
      wait(waitedMs + gapMs);
    }, gapMs);
  }
  if (model.local) wait(0);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
