import { InputError } from "../base/errors.ts";
import { findSecrets } from "../secrets/redact.ts";

export type Path = readonly PropertyKey[];

/** Data that a person or a model wrote, which remembers where each part of it came from. */
export interface Input {
  data: unknown;
  /** The place to name in an error: `file:line`, or a variable. */
  where(path: Path): string;
  /** A number or a boolean as it was typed, for where text was meant: `1.50`, not `1.5`. */
  spelling?(path: Path): string | undefined;
}

/** `problem` is a whole sentence. */
export function refuse(input: Input, path: Path, problem: string): never {
  throw new InputError(`${input.where(path)}: ${problem}`);
}

/** As in `nodes[2].args.command`. */
export function formatPath(path: Path): string {
  return path.map((key) => typeof key === "number" ? `[${key}]` : `.${abridge(String(key))}`).join("").replace(
    /^\./,
    "",
  );
}

/** A name in quotes, safe to show. */
export function quote(name: string): string {
  return `"${abridge(name)}"`;
}

/** A mistake such as a missing space after a colon turns `key:secret` into a name, so only a name's start is shown. */
function abridge(name: string): string {
  const head = name.slice(0, 200);
  const start = /^[^:=\p{C}]{0,60}/u.exec(head.slice(0, findSecrets(head)[0]?.index))![0];
  return start === name ? name : `${start}...`;
}

export function valueAt(data: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], data);
}
