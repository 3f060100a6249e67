/** A call that replaces one text with another is shown as a diff. It is known by its arguments, whatever its tool. */
import { diffArrays } from "diff";
import { withoutLastNewline } from "../base/text.ts";
import type { Args } from "./conversation.ts";

/** Past this many changed lines, the search for the shortest diff gives up and the text is shown as replaced whole. */
const MAX_EDIT_LINES = 500;

/** The two texts, and the other arguments. */
export function editIn({ old, new: replacement, ...rest }: Args): { old: string; new: string; rest: Args } | undefined {
  return typeof old === "string" && typeof replacement === "string" ? { old, new: replacement, rest } : undefined;
}

/** Every line of both texts, each after "-", "+" or a space. */
export function diffOfEdit(edit: { old: string; new: string }): string[] {
  // A last line break that only one of them has is a change, and shows as an empty line.
  const bothEnd = [edit.old, edit.new].every((text) => !text || text.endsWith("\n"));
  const linesOf = (text: string): string[] => text ? (bothEnd ? withoutLastNewline(text) : text).split("\n") : [];
  const [before, after] = [linesOf(edit.old), linesOf(edit.new)];
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDIT_LINES }) ??
    [{ value: before, removed: true, added: false }, { value: after, removed: false, added: true }];
  return parts.flatMap(({ value, added, removed }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line));
}
