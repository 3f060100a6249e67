import * as z from "zod";
import { HttpUrl, Text } from "./fields.ts";

const TextMap = z.record(z.string(), z.string());

export const McpServer = z.object({
  command: Text,
  args: z.array(z.string()),
  env: TextMap,
  url: HttpUrl,
  headers: TextMap,
  trust: z.array(Text),
}).partial().refine((server) => !server.command !== !server.url, "must have either a command or a url");
export type McpServer = z.infer<typeof McpServer>;
