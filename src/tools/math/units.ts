import { ToolError } from "../../base/errors.ts";
import { evaluate } from "./expression.ts";
import { add, divide, format, multiply, sign, subtract } from "./real.ts";
import { RATES, UNITS, ZEROS } from "./unit_table.ts";

interface Unit {
  kind: string;
  /** Expressions, so that only the two units in use are ever evaluated. */
  size: string;
  zero?: string;
}

const MAX_NAME_CHARS = 60;
let listed: (Unit & { names: string[] })[] | undefined;

export function convert(value: string, from: string, to: string): string {
  const pair = findPair(from, to);
  if (!pair) throw new ToolError(`Cannot convert ${describe(from)} to ${describe(to)}`);
  const [source, target] = pair;
  const base = multiply(add(evaluate(value), evaluate(source.zero ?? "0")), evaluate(source.size));
  if (source.kind === "temperature" && sign(base) < 0) throw new ToolError(`${value} ${from} is below absolute zero`);
  return `${format(subtract(divide(base, evaluate(target.size)), evaluate(target.zero ?? "0")))} ${to.trim()}`;
}

export function canConvert(from: string, to: string): boolean {
  return findPair(from, to) !== undefined;
}

/** A name may have several meanings, as an ounce does. The other unit decides. */
function findPair(from: string, to: string): [Unit, Unit] | undefined {
  const targets = meaningsOf(to);
  for (const source of meaningsOf(from)) {
    const target = targets.find(({ kind }) => kind === source.kind);
    if (target) return [source, target];
  }
}

function describe(name: string): string {
  const kinds = [...new Set(meaningsOf(name).map(({ kind }) => kind))].join(" or ");
  if (kinds) return `${name} (${kinds})`;
  const known = Object.keys(UNITS).join(", ");
  throw new ToolError(`Unknown unit "${name.slice(0, MAX_NAME_CHARS)}". There are units of ${known}`);
}

function meaningsOf(written: string): Unit[] {
  if (written.length > MAX_NAME_CHARS) return [];
  const name = written.normalize("NFKC").trim().replaceAll("μ", "u").replaceAll(".", "").replace(/[\s_-]+/g, " ")
    .replace(/(met|lit)re/i, "$1er").replace(/gramme/i, "gram").replace(/feet/i, "foot")
    .replace(/^(?:°|deg(?:rees?)?) ?(?=[cfk]|rankine)/i, "");
  const [amount = "", time, ...more] = name.split(/ ?\/ ?| per /i);
  if (more.length) return [];
  if (time === undefined) return withPowers(amount);
  const duration = named(time).find(({ kind }) => kind === "time");
  if (!duration) return [];
  return withPowers(amount).filter(({ kind }) => kind !== "temperature").map(({ kind, size }) => ({
    kind: RATES[kind] ?? `${kind} per time`,
    size: `(${size}) / (${duration.size})`,
  }));
}

function withPowers(name: string): Unit[] {
  const squared = /^(?:square|sq) (.+)|(.+?)(?:\^?2| squared)$/i.exec(name);
  const match = squared ?? /^(?:cubic|cu) (.+)|(.+?)(?:\^?3| cubed)$/i.exec(name);
  if (!match) return named(name);
  return named(match[1] ?? match[2] ?? "").filter(({ kind }) => kind === "length")
    .map(({ size }) => squared ? { kind: "area", size: `${size}^2` } : { kind: "volume", size: `${size}^3` });
}

function named(name: string): Unit[] {
  listed ??= Object.entries(UNITS).flatMap(([kind, units]) =>
    Object.entries(units).map(([list, size]) => {
      const names = list.split(", ");
      return { kind, size, names, zero: ZEROS[names[0] ?? ""] };
    })
  );
  const singulars = [/^(.{2,})s$/i, /^(.+ch)es$/i].flatMap((plural) => plural.exec(name)?.[1] ?? []);
  for (const form of [name, ...singulars]) {
    const exact = listed.filter(({ names }) => names.includes(form));
    if (exact.length) return exact;
    // Case is ignored, except where it turns milli into mega: Mm is not a millimeter.
    const isSame = (known: string): boolean =>
      known.toLowerCase() === form.toLowerCase() && !(/^M[a-z]$/.test(form) && /^m[glms]$/.test(known));
    const loose = listed.filter(({ names }) => names.some(isSame));
    if (loose.length) return loose;
  }
  return [];
}
