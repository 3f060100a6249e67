/** Rows that stay in the scrollback. */
import process from "node:process";
import { paint, type Row } from "./text/rows.ts";

type Stream = Pick<typeof Deno.stdout, "writeSync">;

export function terminalWidth(): number {
  return process.stderr.columns || 80;
}

export function print(stream: Stream, rows: Row[], coloured: boolean): void {
  write(stream, rows.map((row) => `${paint(row, coloured)}\n`).join(""));
}

/** All of it, at once. A terminal that has gone is no error. */
export function write(stream: Stream, text: string): void {
  let bytes = new TextEncoder().encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(stream.writeSync(bytes));
    } catch (error) {
      if (!(error instanceof Deno.errors.WouldBlock)) return;
    }
  }
}
