/** A binding is written once, and gives the action, the key bar and the help. */
import { cut, fit, joined, type Row, span, widthOf } from "../text/rows.ts";

export interface Key {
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

export type Hint = Pick<Binding, "keys" | "label">;

const SYMBOLS: Record<string, string> = { up: "↑", down: "↓", left: "←", right: "→", " ": "space" };
const GAP = span("  ");

/** Returns whether the key was bound. */
export function dispatch(bindings: Binding[], key: Key): boolean {
  const binding = bindings.find(({ keys }) => keys.includes(key.name));
  binding?.run();
  return binding !== undefined;
}

/** Neighbours with one label share an entry. What does not fit is left out, but never `pinned`. */
export function keyBar(bindings: Binding[], width: number, pinned: Binding[] = []): Row {
  const [hints, last] = [hintsOf(bindings), hintsOf(pinned)];
  const bar = (): Row => [span(" "), ...joined([...hints, ...last], GAP)];
  while (hints.length > 1 && widthOf(bar()) > width) hints.pop();
  return cut(bar(), width);
}

export function stoppingBar(): Row {
  return [span(" Stopping. Ctrl-C again does not wait.", "warning")];
}

function hintsOf(bindings: Binding[]): Row[] {
  return [...Map.groupBy(bindings.filter(({ minor }) => !minor), ({ label }) => label)].map(([label, group]) => [
    span(
      group.map(({ keys }) => symbolOf(keys[0]!)).join(group[0]!.keys[0]! in SYMBOLS ? "" : "/"),
      "accent",
      "heading",
    ),
    span(` ${label}`, "quiet"),
  ]);
}

export function helpRows(bindings: Hint[]): Row[] {
  return [...Map.groupBy(bindings, ({ label }) => label)].map(([label, group]) => {
    const keys = [0, 1, 2].flatMap((rank) => group.flatMap(({ keys }) => keys[rank] ?? []));
    return [...fit([span(keys.map(symbolOf).join(" "), "accent", "heading")], 18), span(label)];
  });
}

function symbolOf(name: string): string {
  return SYMBOLS[name] ?? name;
}
