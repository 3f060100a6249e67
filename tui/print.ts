/** Rows that stay in the scrollback. */
import process from "node:process";
import { writeAll } from "../src/protocol/terminal_text.ts";
import { paint, type Row } from "./text/rows.ts";

type Stream = Pick<typeof Deno.stdout, "writeSync">;

export function terminalWidth(): number {
  return process.stderr.columns || 80;
}

export function print(stream: Stream, rows: Row[], coloured: boolean): void {
  writeAll(stream, rows.map((row) => `${paint(row, coloured)}\n`).join(""));
}
