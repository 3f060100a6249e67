/** Tells a failure that will pass by itself, such as a site or a model that is down, from one that needs a person. */
import { HOUR_MS, MINUTE_MS } from "../base/time.ts";

/** How agentcore, curl, Python and Node report a server that does not answer, or answers that it is in trouble. */
const SIGNS = [
  /\b(HTTP|status|code|error|answered|response):? ?(408|429|5\d\d)\b|\b5\d\d Server Error\b/i,
  /connection (was )?(refused|reset|closed|aborted|timed out|broke)|(failed to|could ?n.?.?t) (connect|resolve)/i,
  /temporary failure|name or service not known|network is unreachable|no route to host|empty reply|fetch failed/i,
  /\b(ECONN\w+|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|E(HOST|NET)UNREACH)\b|\b(Read|Connect)Timeout\b|operation timed out/i,
  /Cannot find the host|Cannot (fetch|search) .*: it took more than|socket hang up|cannot be reached/i,
  // These are about a model, or an MCP server.
  /Cannot reach .+ at http|is busy or failing|The reply of .+ broke off|sent nothing for \d|did not finish its reply/,
  // An Ollama that is down and is not named in the settings is simply not found.
  /needs a model, and none was found|Ollama is not running|did not answer within/,
];
const FIRST_WAIT_MS = 5 * MINUTE_MS;
const LONGEST_WAIT_MS = 4 * HOUR_MS;

export function isOutage(error: string): boolean {
  return SIGNS.some((sign) => sign.test(error));
}

/** How long a job leaves a server alone after so many failures in a row. */
export function outageWaitMs(failures: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
}
