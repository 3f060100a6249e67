/** Shortening and wording that several parts share. */

/** At most `max` characters, ending in an ellipsis if something is missing. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).toWellFormed()}…`;
}

export function oneLine(text: string, max: number): string {
  return clip(text.slice(0, max * 8).replace(/\s+/g, " ").trim(), max);
}

/** The head and tail of a long text, with a visible gap that says where the whole is. */
export function excerpt(text: string, max: number, file?: string): string {
  if (text.length <= max) return text;
  const head = Math.ceil(max * 0.6);
  const gap = `[… ${text.length - max} characters cut${file ? `; all of it is in ${file}` : ""} …]`;
  return `${text.slice(0, head)}\n${gap}\n${text.slice(text.length - (max - head))}`.toWellFormed();
}

/** Joins the parts that are there, with blank lines between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Quotes the text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The same, for a command that a person will read: quotes are added only where they are needed. */
export function plainShellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : shellWord(text);
}

/** A block of Markdown that shows the text as it is. No backticks in the text can end it early. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

export function withoutLastNewline(text: string): string {
  return text.replace(/\r?\n$/, "");
}

/** The last number in an answer. One in `\boxed{}` is preferred, because models mark their result that way. */
export function finalNumber(text: string): number | undefined {
  const boxed = [...text.matchAll(/\\boxed\{((?:[^{}]|\{,\})*)/g)].at(-1)?.[1]?.replaceAll("{,}", ",");
  const last = (part = ""): string | undefined =>
    part.match(/(?:(?<![\w)])-\$?)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?/g)?.at(-1);
  const written = last(boxed) ?? last(text);
  return written === undefined ? undefined : Number(written.replace(/[,$]/g, ""));
}

/** Normalises text for comparison: line ends, trailing spaces, and zeros at the end of a decimal. */
export function canonical(text: string): string {
  const plain = text.replace(/(?<![\w.])\d+\.\d+(?![\w.])/g, (number) => number.replace(/\.?0*$/, ""));
  return plain.split("\n").map((line) => line.trimEnd()).join("\n").trim();
}

export function count(n: number, noun: string): string {
  return `${formatNumber(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** With commas between the thousands. `toLocaleString` would first load the system's locale data, which is slow. */
export function formatNumber(n: number): string {
  return String(n).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** Small amounts keep four decimals, so that a cheap call does not read as free. */
export function formatUsd(usd: number): string {
  if (usd > 0 && usd < 0.00005) return "<$0.0001";
  return `$${usd.toFixed(usd < 1 && usd.toFixed(4) !== `${usd.toFixed(2)}00` ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** A bar for a fraction between 0 and 1, in eighths of a column. Any value above 0 is visible. */
export function bar(part: number, width: number): string {
  const eighths = part > 0 ? Math.max(1, Math.round(Math.min(part, 1) * width * 8)) : 0;
  return "█".repeat(eighths >> 3) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths & 7];
}

export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}
