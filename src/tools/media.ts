import type { Tool } from "./tool.ts";

export type Media = unknown;

export const mediaTools: Tool[] = [];
