/** glibc keeps freed memory for itself, so after a burst of runs an idle daemon would stay as large as it was. */
import { pause } from "./pause.ts";

const TRIM_EVERY_MS = 15_000;
const SYMBOLS = { malloc_trim: { parameters: ["usize"], result: "i32" } } as const;

/** Hands freed memory back to the system until `signal` aborts. Without glibc it returns at once. */
export async function keepTrimming(signal: AbortSignal): Promise<void> {
  const libc = await Promise.try(() => Deno.dlopen("libc.so.6", SYMBOLS)).catch(() => undefined);
  if (!libc) return;
  for (; !signal.aborted; await pause(TRIM_EVERY_MS, signal)) libc.symbols.malloc_trim(0n);
  libc.close();
}
