/** An MCP tool is named SERVER__TOOL, in the 64 letters, digits, _ and - that every provider accepts. */
import { createHash } from "node:crypto";

const MAX_CHARS = 64;
const MAX_SERVER_CHARS = 32;
const HASH_CHARS = 6;

export function isMcpName(name: string): boolean {
  return name.includes("__");
}

export function serverPartOf(name: string): string {
  return name.slice(0, name.indexOf("__"));
}

/** What the names of a server's tools begin with. Two servers never share one. */
export function prefixOf(server: string): string {
  if (server.length <= MAX_SERVER_CHARS && /^([A-Za-z0-9-]+_)*[A-Za-z0-9-]+$/.test(server)) return `${server}__`;
  return `${withHash(server.replace(/[^A-Za-z0-9]+/g, "-"), server, MAX_SERVER_CHARS)}__`;
}

/** A name is kept readable unless it is too long, or its spelling is also that of one of the server's other tools. */
export function toolName(server: string, tool: string, others: string[]): string {
  const spell = (text: string): string => text.replace(/[^\w-]/g, "_");
  const name = prefixOf(server) + spell(tool);
  const clashes = spell(tool) !== tool && others.some((other) => other !== tool && spell(other) === spell(tool));
  return name.length > MAX_CHARS || clashes ? withHash(name, tool, MAX_CHARS) : name;
}

/** The words of a text that would be tools of this server. */
export function namesIn(text: string, server: string): string[] {
  return [...new Set(text.match(new RegExp(`(?<![\\w-])${prefixOf(server)}[\\w-]+`, "g")))];
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function withHash(name: string, original: string, maxChars: number): string {
  return `${name.slice(0, maxChars - HASH_CHARS - 1)}-${digest(original).slice(0, HASH_CHARS)}`;
}
