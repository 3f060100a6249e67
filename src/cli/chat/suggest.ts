import { commandIn, type Suggestion, unquoted } from "../../protocol/chat_line.ts";
import { COMMANDS } from "./commands.ts";
import type { TypedPaths } from "./paths.ts";

/** The ways to finish the last word: a command, its argument, or an @path. */
export function suggest(text: string, paths: Pick<TypedPaths, "completing">, models: string[]): Suggestion[] {
  const line = text.slice(text.lastIndexOf("\n") + 1).slice(-1000);
  const word = /(?:\\ |\S)*$/.exec(line)![0];
  const before = text.slice(0, text.length - word.length);
  const finished = (label: string, sign = ""): Suggestion => (
    { label, text: before + sign + label.replaceAll(" ", "\\ ") }
  );
  const typed = commandIn(text);
  if (!typed) {
    return word.startsWith("@") ? paths.completing(unquoted(word.slice(1))).map((path) => finished(path, "@")) : [];
  }
  if (!before.trim()) {
    return COMMANDS.filter(({ name }) => name.startsWith(typed.name))
      .map(({ name, about }) => ({ ...finished(`/${name}`), about }));
  }
  const takes = COMMANDS.find(({ name }) => name === typed.name)?.takes;
  if (takes === "[MODEL]") {
    return [...models, "default"].filter((spec) => spec.includes(word)).map((spec) => finished(spec));
  }
  return takes && word ? paths.completing(unquoted(word)).map((path) => finished(path)) : [];
}
