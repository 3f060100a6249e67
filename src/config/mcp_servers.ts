import * as z from "zod";
import { Host, HttpUrl, Seconds, Text } from "./fields.ts";

const TextMap = z.record(z.string(), z.string());

const OF_A_PROGRAM = ["args", "env", "cwd", "read_paths", "write_paths", "network"] as const;

export const McpServer = z.object({
  command: Text,
  args: z.array(z.string()),
  env: TextMap,
  cwd: Text,
  /** Any of the next three, even empty, puts the program inside the sandbox. */
  read_paths: z.array(Text),
  write_paths: z.array(Text),
  network: z.array(Host),
  url: HttpUrl,
  headers: TextMap,
  /** The tools that need no approval, by the server's own names. "*" is all of them. */
  trust: z.array(Text),
  start_timeout: Seconds,
}).partial().superRefine((server, context) => {
  if (!server.command === !server.url) return context.addIssue("must have either a command or a url");
  const [strays, kind] = server.url ? [OF_A_PROGRAM, "a command"] : [["headers"] as const, "a url"];
  for (const key of strays.filter((key) => server[key] !== undefined)) {
    context.addIssue({ code: "custom", path: [key], message: `only goes with ${kind}` });
  }
});
export type McpServer = z.infer<typeof McpServer>;

/** `${NAME}`, `${NAME:-default}`, and `${env:NAME}` as some editors write it. */
const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

export function isConfined({ read_paths, write_paths, network }: McpServer): boolean {
  return (read_paths ?? write_paths ?? network) !== undefined;
}

/** The variables that a server's env and headers refer to. */
export function variablesOf({ env, headers }: McpServer): { name: string; required: boolean }[] {
  return Object.values({ ...env, ...headers }).flatMap((text) => [...text.matchAll(VARIABLE)])
    .map(([, name = "", fallback]) => ({ name, required: fallback === undefined }));
}

/** The server with the variables of its env and headers filled in. One that is not set is empty. */
export function withVariables(server: McpServer, values: Record<string, string>): McpServer {
  const fill = (text: string): string =>
    text.replace(VARIABLE, (_, name, fallback = "") => Object.hasOwn(values, name) ? values[name] : fallback);
  const fillAll = (map?: Record<string, string>): typeof map =>
    map && Object.fromEntries(Object.entries(map).map(([name, text]) => [name, fill(text)]));
  return { ...server, env: fillAll(server.env), headers: fillAll(server.headers) };
}
