import type { Size, TextRow } from "./text/rows.ts";
import type { KeyPress } from "./widgets/keys.ts";

export const TICK_MS = 100;

/** What `mount` shows. It is drawn after every key and every tick, so nothing has to announce a change. */
export interface Screen {
  draw(size: Size): TextRow[];
  press(key: KeyPress): void;
  tick?(): void;
  /** Gives rows that will not change again, each only once. They are printed above the screen, and stay there. */
  takeSettled?(): TextRow[];
  /** Takes the whole window, and gives the shell's screen back afterwards. */
  readonly fullScreen?: boolean;
}

/** Ctrl-C, whether it came as a key or as a signal. */
export interface Stopper {
  signal: AbortSignal;
  interrupt(): void;
}
