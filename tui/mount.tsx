/** Puts a screen on the terminal with Ink, and takes it off again however the work ends. */
// @ts-types="@types/react"
import { type ReactNode, useEffect, useLayoutEffect, useState } from "react";
import { Box, render, Text, useInput, usePaste, useStdout, useWindowSize } from "ink";
import process from "node:process";
import { writeAll } from "../src/base/terminal_text.ts";
import { type Screen, TICK_MS } from "./screen.ts";
import { cellsOf, cut, paint, textOf, type TextRow } from "./text/rows.ts";
import { type KeyPress, keysOf, pasted } from "./widgets/keys.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const LAST_EVENTS = ["unload", "error", "unhandledrejection"] as const;
/** More keys at once are a paste from a terminal that does not mark them. */
const MAX_BURST = 32;

interface MountProps {
  screen: Screen;
  /** Gets the width of each row that was drawn. */
  onFrame(widths: number[]): void;
  onFault(error: unknown): void;
}

function App({ screen, onFrame, onFault }: MountProps): ReactNode {
  const { columns, rows } = useWindowSize();
  const { write } = useStdout();
  const [frame, setFrame] = useState<string[]>([]);

  // Below the shell's output, one row stays free for the cursor. A taller frame could not be erased.
  const size = { width: columns, height: screen.fullScreen ? rows : rows - 1 };

  function update(change?: () => void): void {
    try {
      change?.();
      const drawn = screen.draw(size).slice(0, size.height).map((row) => cut(row, columns));
      onFrame(drawn.map((row) => cellsOf(textOf(row).trimEnd())));
      const lines = drawn.map((row) => paint(row, !process.env.NO_COLOR) || " ");
      // A frame that has not changed costs no rendering.
      setFrame((old) => old.length === lines.length && old.every((line, index) => line === lines[index]) ? old : lines);
    } catch (error) {
      onFault(error);
    }
  }

  /** Each key acts on the screen as the one before it left it. */
  function press(keys: KeyPress[]): void {
    if (keys.length > MAX_BURST) update(() => keys.forEach((key) => screen.press(key)));
    else for (const key of keys) update(() => screen.press(key));
  }

  function tick(): void {
    screen.tick?.();
    const settled = screen.takeSettled?.() ?? [];
    if (settled.length > 0) write(printed(settled));
  }

  useInput((input, key) => press(keysOf(input, key)));
  usePaste((text) => press([pasted(text)]));
  useLayoutEffect(() => update(), [columns, rows]);
  useEffect(() => {
    const timer = setInterval(() => update(tick), TICK_MS);
    return () => clearInterval(timer);
  }, [columns, rows]);

  return (
    <Box flexDirection="column">
      {frame.slice(0, rows).map((line, index) => <Text key={index} wrap="truncate">{line}</Text>)}
    </Box>
  );
}

/**
 * Shows the screen on standard error until `work` settles, and leaves only its settled rows. Signals are the caller's to
 * handle. If the screen throws, `stop` is called, and the error is thrown once the work has ended.
 */
export async function showDuring<T>(screen: Screen, work: Promise<T>, stop: () => void): Promise<T> {
  const faults: unknown[] = [];
  let widths: number[] = [];
  using cleanUp = new DisposableStack();
  const listen = (emitter: NodeJS.EventEmitter, event: string, listener: () => void): void => {
    emitter.prependListener(event, listener);
    cleanUp.defer(() => void emitter.off(event, listener));
  };

  // Ink kills the process at a signal that has no other listener, which would not let a run stop in good order.
  for (const signal of SIGNALS) listen(process, signal, () => {});
  // A terminal that has been closed fails every read and write, and the run must still be able to stop.
  for (const stream of [process.stdin, process.stderr]) stream.on("error", stop);
  // A second Ctrl-C, or a crash, ends the process with no further turn in which Ink could tidy up.
  const restore = (): void => restoreTerminal(screen);
  for (const event of LAST_EVENTS) addEventListener(event, restore);
  cleanUp.defer(() => LAST_EVENTS.forEach((event) => removeEventListener(event, restore)));
  if (!screen.fullScreen) listen(process.stderr, "resize", () => eraseReflowed(widths));

  const ink = render(
    <App screen={screen} onFrame={(drawn) => widths = drawn} onFault={(error) => (faults.push(error), stop())} />,
    {
      stdout: process.stderr,
      interactive: true,
      alternateScreen: screen.fullScreen,
      incrementalRendering: true,
      exitOnCtrlC: false,
      patchConsole: false,
      maxFps: 120,
    },
  );
  try {
    const result = await work;
    if (faults.length > 0) throw faults[0];
    return result;
  } finally {
    const exited = ink.waitUntilExit();
    ink.rerender(null);
    ink.clear();
    ink.unmount();
    await exited;
    print(Deno.stderr, screen.takeSettled?.() ?? []);
    for (const stream of [process.stdin, process.stderr]) stream.off("error", stop);
  }
}

export function terminalWidth(): number {
  return process.stderr.columns || 80;
}

export function terminalHeight(): number {
  return process.stderr.rows || 24;
}

/** For rows that stay in the scrollback. */
export function print(stream: Pick<typeof Deno.stdout, "writeSync">, rows: TextRow[]): void {
  writeAll(stream, printed(rows));
}

function printed(rows: TextRow[]): string {
  return rows.map((row) => `${paint(row, !process.env.NO_COLOR)}\n`).join("");
}

function restoreTerminal({ fullScreen }: Screen): void {
  const [leaveFullScreen, showCursor, endPasteMarks] = ["\x1b[?1049l", "\x1b[?25h", "\x1b[?2004l"];
  writeAll(Deno.stderr, (fullScreen ? leaveFullScreen : "") + showCursor + endPasteMarks);
  if (Deno.stdin.isTerminal()) process.stdin.setRawMode(false);
}

/** A terminal that is made narrower wraps the rows that it shows. Ink erases only as many as it drew. */
function eraseReflowed(widths: number[]): void {
  const extra = widths.reduce((sum, width) => sum + Math.max(0, Math.ceil(width / process.stderr.columns) - 1), 0);
  if (extra > 0) process.stderr.write(`\x1b[${extra}A\x1b[J`);
}
