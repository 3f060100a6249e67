/** Rows that stay in the scrollback. */
import process from "node:process";
import { paint, type Row } from "./text/rows.ts";

export function terminalWidth(): number {
  return process.stderr.columns || 80;
}

export function print(stream: Pick<typeof Deno.stdout, "writeSync">, rows: Row[], coloured: boolean): void {
  let bytes = new TextEncoder().encode(rows.map((row) => `${paint(row, coloured)}\n`).join(""));
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(stream.writeSync(bytes));
    } catch (error) {
      if (!(error instanceof Deno.errors.WouldBlock)) return;
    }
  }
}
