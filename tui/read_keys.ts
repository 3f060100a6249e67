import type { Key as InkKey } from "ink";
import type { Key } from "./widgets/keys.ts";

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

/** Ink hands over keys that arrived together as one input, so this may give several. */
export function keysOf(input: string, key: InkKey): Key[] {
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
export function pasted(text: string): Key {
  return { name: "paste", text: text.replace(/\r\n?/g, "\n") };
}
