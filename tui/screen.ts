import type { Row, Size } from "./text/rows.ts";
import type { Key } from "./widgets/keys.ts";

export const TICK_MS = 100;

/** What `mount` shows. It is drawn after every key and every tick, so nothing has to announce a change. */
export interface Screen {
  draw(size: Size): Row[];
  press(key: Key): void;
  tick?(): void;
}

export interface Display {
  coloured: boolean;
  /** Takes the whole window, and gives the shell's screen back afterwards. */
  fullScreen?: boolean;
}

/** Ctrl-C, whether it came as a key or as a signal. */
export interface Stopper {
  signal: AbortSignal;
  interrupt(): void;
}
