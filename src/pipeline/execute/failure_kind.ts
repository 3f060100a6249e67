import type { ToolResult } from "../../protocol/events.ts";

export type Category = "security" | "config" | "dependency" | "network" | "resource" | "data" | "runtime";

/** The first that matches decides. */
const SIGNS: [Category, RegExp][] = [
  ["security", /permission denied|operation not permitted|read-only file system|NotCapable|\b(EACCES|EPERM|EROFS)\b/i],
  [
    "config",
    /\b(HTTP|status|error|answered):? ?40[137]\b|unauthori[sz]ed|invalid (api[ _-]?key|token|credentials)|\b[A-Z]+_[A-Z_]+\b.{0,20} (is )?not set/i,
  ],
  ["dependency", /no module named|cannot find (module|package)|module not found|command not found|: not found$/im],
  [
    "network",
    /\b(HTTP|status|error|answered):? ?(408|429|50[0234])\b|connection (was )?(refused|reset|closed|timed out|broke)|temporary failure|\b(ECONN\w+|ETIMEDOUT|EAI_AGAIN)\b/i,
  ],
  [
    "resource",
    /no space left|out of memory|MemoryError|too many open files|timed out|resource temporarily unavailable/i,
  ],
  ["data", /no such file|does not exist|not found|KeyError|ValueError|DecodeError|invalid json|\bENOENT\b/i],
];

export function categoryOf({ outcome, error = "", stderr = "" }: ToolResult): Category {
  if (outcome === "denied") return "security";
  const text = `${error}\n${stderr.slice(-4000)}`;
  return SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? "runtime";
}

/** The error without what differs from one time to the next, so that it is recognised when it comes again. */
export function signatureOfError({ error = "", stderr = "" }: ToolResult): string {
  const lastLines = stderr.trim().split("\n").slice(-2).join("\n");
  return `${error}\n${lastLines}`.slice(0, 1000).replace(/(?<![\w.-])\/[^\s:'"]+/g, "PATH").replace(/\d+/g, "N").trim();
}
