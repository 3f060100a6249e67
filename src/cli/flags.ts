/** Functions that read the value of a flag. */
import { InvalidArgumentError } from "commander";
import { Args } from "../protocol/conversation.ts";

const MAX_SECONDS = 2_000_000;

function numberWhere(valid: (value: number) => boolean, wanted: string): (text: string) => number {
  return (text) => {
    const value = /^\$?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text) ? Number(text.replace("$", "")) : NaN;
    if (Number.isFinite(value) && valid(value)) return value;
    throw new InvalidArgumentError(`It must be ${wanted}.`);
  };
}

export const positiveInteger = numberWhere((value) => Number.isInteger(value) && value > 0, "a whole number above 0");
export const usd = numberWhere(() => true, "an amount in USD, such as 0.50");
export const seconds = numberWhere(
  (value) => value > 0 && value <= MAX_SECONDS,
  `a number of seconds, up to ${MAX_SECONDS}`,
);

export function jsonObject(text: string): Args {
  try {
    return Args.parse(JSON.parse(text));
  } catch {
    throw new InvalidArgumentError(`It must be a JSON object, such as '{"path": "notes.txt"}'.`);
  }
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function listed(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

export function parameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [name]: value };
}
