/** What is remembered between runs. */
export * from "../memory/commands.ts";
