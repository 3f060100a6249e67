/** Reads the `mcpServers` JSON in which other programs keep their servers. */
import { InputError } from "../base/errors.ts";
import { isObject } from "../base/json.ts";
import { quote } from "./input.ts";
import { McpServer } from "./mcp_servers.ts";
import { validatePart } from "./validate.ts";
import { parseYaml } from "./yaml.ts";

export interface Imported {
  servers: Record<string, McpServer>;
  /** What was left out or changed. */
  notes: string[];
}

/** Tools that another program approves automatically are not trusted here until the user says so. */
const KEPT = ["command", "args", "env", "cwd", "url", "headers"];
const UNDERSTOOD = [...KEPT, "type", "transport", "disabled", "serverUrl", "httpUrl"];

export function importServers(text: string, file: string): Imported {
  const input = parseYaml(text, file);
  const data = isObject(input.data) ? input.data : {};
  const section = "mcpServers" in data ? "mcpServers" : "servers";
  const entries = data[section];
  if (!isObject(entries)) throw new InputError(`${file} has no "mcpServers", a map of names to servers.`);

  const imported: Imported = { servers: {}, notes: [] };
  for (const [given, entry] of Object.entries(entries)) {
    const fields = isObject(entry) ? entry : {};
    const note = (text: string): void => void imported.notes.push(`${quote(given)} ${text}.`);
    if (fields.disabled === true || (fields.type ?? fields.transport) === "sse") {
      note(
        `is left out: ${fields.disabled ? "it is disabled" : "it uses HTTP+SSE, which Streamable HTTP has replaced"}`,
      );
      continue;
    }
    const name = given.replace(/[^A-Za-z0-9_]+|__+/g, "-").slice(-32).replace(/^[_-]+|[_-]+$/g, "");
    if (Object.hasOwn(imported.servers, name)) throw new InputError(`${file}: two servers would be named ${name}.`);
    if (name !== given) note(`is named ${name}`);
    const ignored = Object.keys(fields).filter((key) => !UNDERSTOOD.includes(key));
    if (ignored.length > 0) note(`is taken without ${ignored.map(quote).join(", ")}`);

    const withUrl = { url: fields.serverUrl ?? fields.httpUrl, ...fields };
    const isEmpty = (value: unknown): boolean => !value || typeof value === "object" && Object.keys(value).length === 0;
    entries[given] = Object.fromEntries(
      Object.entries(withUrl).filter(([key, value]) => KEPT.includes(key) && !isEmpty(value)),
    );
    imported.servers[name] = validatePart(McpServer, input, [section, given], () => false) as McpServer;
  }
  return imported;
}
