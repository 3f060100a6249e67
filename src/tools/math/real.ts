/** Numbers that stay exact fractions for as long as they can, and become floating point when they cannot. */
import { Fraction } from "fraction.js";
import { ToolError } from "../../base/errors.ts";

export type Real = Fraction | number;

const MAX_DIGITS = 10_000;
const SHOWN_DIGITS = 15;
const MAX_EXACT_DECIMALS = 30;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);

function outOfRange(): ToolError {
  return new ToolError(`The result is out of range: exact numbers may have ${MAX_DIGITS} digits, others reach 1e±308`);
}

function limited(value: Fraction): Fraction {
  if (value.n >= TOO_LARGE || value.d >= TOO_LARGE) throw outOfRange();
  return value;
}

export function fraction(numerator: bigint, denominator = 1n): Fraction {
  return limited(new Fraction(numerator, denominator));
}

export function float(value: number): number {
  if (Number.isNaN(value)) throw new ToolError("The result is not a real number");
  if (!Number.isFinite(value)) throw outOfRange();
  return value;
}

export function parseDecimal(text: string): Fraction {
  const [mantissa = "", exponent = "0"] = text.toLowerCase().split("e");
  const [whole = "", decimals = ""] = mantissa.split(".");
  const shift = Number(exponent) - decimals.length;
  if (Math.abs(shift) > MAX_DIGITS || mantissa.length > MAX_DIGITS) throw outOfRange();
  const digits = BigInt(whole + decimals);
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift < 0 ? fraction(digits, scale) : fraction(digits * scale);
}

/** A float counts as the decimal that it would be shown as, so that floor(sqrt(3)^2) is 3. */
export function toFraction(value: Real): Fraction {
  return typeof value === "number" ? parseDecimal(value.toPrecision(SHOWN_DIGITS)) : value;
}

export function toFloat(value: Real): number {
  if (typeof value === "number") return value;
  const { digits, shift } = leadingDigits(value, 20);
  const result = float(Number(`${digits}e${shift}`));
  if (result === 0 && digits !== 0n) throw outOfRange();
  return result;
}

/** About `count` digits, such that the value is near digits × 10^shift. Either part may be too large for a float. */
function leadingDigits({ s, n, d }: Fraction, count: number): { digits: bigint; shift: number } {
  const shift = String(n).length - String(d).length - count;
  const scale = 10n ** BigInt(Math.abs(shift));
  return { digits: s * (shift < 0 ? n * scale / d : n / (d * scale)), shift };
}

export function sign(value: Real): number {
  return typeof value === "number" ? Math.sign(value) : value.compare(0);
}

export function negate(value: Real): Real {
  return typeof value === "number" ? -value : value.neg();
}

export function add(a: Real, b: Real): Real {
  if (typeof a !== "number" && typeof b !== "number") return limited(a.add(b));
  const sum = float(toFloat(a) + toFloat(b));
  // All that is left of sqrt(2)^2 - 2 is rounding error.
  return Math.abs(sum) < Math.abs(toFloat(a)) * 2 * Number.EPSILON ? 0 : sum;
}

export function subtract(a: Real, b: Real): Real {
  return add(a, negate(b));
}

export function multiply(a: Real, b: Real): Real {
  if (typeof a === "number" || typeof b === "number") return float(toFloat(a) * toFloat(b));
  return limited(a.mul(b));
}

export function divide(a: Real, b: Real): Real {
  if (sign(b) === 0) throw new ToolError("Division by zero");
  if (typeof a === "number" || typeof b === "number") return float(toFloat(a) / toFloat(b));
  return limited(a.div(b));
}

export function floor(value: Real): Fraction {
  return toFraction(value).floor();
}

/** Takes the divisor's sign, as in mathematics and Python. */
export function modulo(a: Real, b: Real): Real {
  return subtract(a, multiply(b, floor(divide(a, b))));
}

export function power(base: Real, exponent: Real): Real {
  if (sign(base) === 0 && sign(exponent) < 0) throw new ToolError("Division by zero");
  if (typeof base !== "number" && typeof exponent !== "number" && exponent.d === 1n) {
    const larger = base.n > base.d ? base.n : base.d;
    // The size is estimated first: 9^9^9 must never be started. Long fractions are slow to reduce, so they stop sooner.
    const digits = larger === 1n ? 0 : Number(exponent.n) * log10(fraction(larger));
    if (digits < (base.d === 1n ? MAX_DIGITS : MAX_DIGITS / 10)) return limited(base.pow(exponent)!);
  }
  if (sign(base) < 0 && typeof exponent !== "number" && exponent.d % 2n === 1n) {
    const positive = power(negate(base), exponent);
    return exponent.n % 2n === 0n ? positive : negate(positive);
  }
  // Near 1, rounding the base first would be magnified by a large exponent, as in compound interest.
  const excess = toFloat(subtract(base, fraction(1n)));
  const result = Math.abs(excess) < 0.5
    ? Math.exp(toFloat(exponent) * Math.log1p(excess))
    : toFloat(base) ** toFloat(exponent);
  if (result === 0 && sign(base) !== 0) throw outOfRange();
  return float(result);
}

export function log10(value: Real): number {
  if (typeof value === "number") return Math.log10(value);
  const { digits, shift } = leadingDigits(value, 20);
  return Math.abs(shift) < 250 ? Math.log10(toFloat(value)) : Math.log10(Number(digits)) + shift;
}

/** Halves go away from zero, as people round. */
export function round(value: Real, decimals: number): Fraction {
  const exact = toFraction(value);
  const scale = parseDecimal(`1e${decimals}`);
  return limited(exact.abs().mul(scale).round().div(scale).mul(exact.s));
}

/** Whole numbers and short decimals in full; anything else to 15 significant digits. */
export function format(value: Real): string {
  if (typeof value === "number") {
    const rounded = Number(value.toPrecision(SHOWN_DIGITS));
    // Written out, the zeros of a large float would pass for exact digits.
    return Math.abs(rounded) >= 10 ** SHOWN_DIGITS ? rounded.toExponential() : String(rounded);
  }
  if (10n ** BigInt(MAX_EXACT_DECIMALS) % value.d === 0n) return value.toString(MAX_EXACT_DECIMALS);
  const { digits, shift } = leadingDigits(value, 20);
  if (Math.abs(shift) < 250) return format(toFloat(value));
  const [mantissa, exponent] = Number(digits).toExponential(SHOWN_DIGITS - 1).split("e");
  return `${Number(mantissa)}e${Number(exponent) + shift}`;
}
