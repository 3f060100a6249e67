/** Keys, and what they are bound to. A binding is written once, and gives the action, the key bar and the help. */
import type { Key as InkKey } from "ink";
import { cut, fit, joined, span, type TextRow, widthOf } from "../text/rows.ts";

export interface KeyPress {
  /** Such as "a", "G", "enter", "up", "ctrl-c", "alt-enter" or "paste". */
  name: string;
  /** What it would type. */
  text?: string;
}

export interface Binding {
  /** The first is the one that the key bar shows. */
  keys: string[];
  label: string;
  /** Shown only in the help. */
  minor?: boolean;
  run(): void;
}

export type KeyHint = Pick<Binding, "keys" | "label">;

const NAMED: [keyof InkKey, string][] = [
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "pgup"],
  ["pageDown", "pgdn"],
  ["home", "home"],
  ["end", "end"],
  ["return", "enter"],
  ["tab", "tab"],
  ["backspace", "backspace"],
  ["delete", "delete"],
];
const CONTROLS: Record<string, string> = { "\r": "enter", "\t": "tab", "\b": "backspace", "\x7f": "backspace" };
const SYMBOLS: Record<string, string> = { up: "↑", down: "↓", left: "←", right: "→", " ": "space" };
export const STOPPING_BAR: TextRow = [span(" Stopping. Ctrl-C again does not wait.", "warning")];
const GAP = span("  ");

/** Ink hands over keys that arrived together as one input, so this may give several. */
export function keysOf(input: string, key: InkKey): KeyPress[] {
  if (key.escape) return [{ name: "esc" }];
  const named = NAMED.find(([flag]) => key[flag])?.[1];
  const modifier = key.ctrl ? "ctrl-" : key.meta ? "alt-" : key.shift && key.tab ? "shift-" : "";
  if (named || modifier) return [{ name: modifier + (named ?? input) }];
  return Array.from(input, (character) => {
    const control = character < " " ? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` : undefined;
    const name = CONTROLS[character] ?? control;
    return name ? { name } : { name: character, text: character };
  });
}

/** A paste is text whatever it holds, and never a command. Terminals send its line breaks as carriage returns. */
export function pasted(text: string): KeyPress {
  return { name: "paste", text: text.replace(/\r\n?/g, "\n") };
}

/** A binding that exists only while there is a subject for it, which its action is given. */
export function bindIf<T>(
  subject: T | false | null | undefined,
  key: string,
  label: string,
  act: (subject: T) => void,
): Binding[] {
  return subject ? [{ keys: [key], label, run: () => act(subject) }] : [];
}

/** The keys that choose among `length` tabs, going round at the ends. */
export function tabBindings(label: string, at: number, length: number, choose: (index: number) => void): Binding[] {
  return [
    { keys: ["left", "h"], label, run: () => choose((at + length - 1) % length) },
    { keys: ["right", "l"], label, run: () => choose((at + 1) % length) },
  ];
}

/** Returns whether the key was bound. */
export function dispatch(bindings: Binding[], key: KeyPress): boolean {
  const binding = bindings.find(({ keys }) => keys.includes(key.name));
  binding?.run();
  return binding !== undefined;
}

/** Neighbours with one label share an entry. What does not fit is left out, but never `pinned`. */
export function keyBar(bindings: Binding[], width: number, pinned: Binding[] = []): TextRow {
  const [hints, last] = [hintsOf(bindings), hintsOf(pinned)];
  const bar = (): TextRow => [span(" "), ...joined([...hints, ...last], GAP)];
  while (hints.length > 1 && widthOf(bar()) > width) hints.pop();
  return cut(bar(), width);
}

function hintsOf(bindings: Binding[]): TextRow[] {
  return [...Map.groupBy(bindings.filter(({ minor }) => !minor), ({ label }) => label)].map(([label, group]) => [
    span(
      group.map(({ keys }) => symbolOf(keys[0]!)).join(group[0]!.keys[0]! in SYMBOLS ? "" : "/"),
      "accent",
      "heading",
    ),
    span(` ${label}`, "quiet"),
  ]);
}

export function helpRows(bindings: KeyHint[]): TextRow[] {
  return [...Map.groupBy(bindings, ({ label }) => label)].map(([label, group]) => {
    const keys = [0, 1, 2].flatMap((rank) => group.flatMap(({ keys }) => keys[rank] ?? []));
    return [...fit([span(keys.map(symbolOf).join(" "), "accent", "heading")], 18), span(label)];
  });
}

function symbolOf(name: string): string {
  return SYMBOLS[name] ?? name;
}
