import { ToolError } from "../../base/errors.ts";
import * as real from "./real.ts";
import type { Real } from "./real.ts";

interface MathFunction {
  least: number;
  most: number;
  apply(values: [Real, ...Real[]]): Real;
}

const count = (value: number): Real => real.fraction(BigInt(value));
const one = (apply: (value: Real) => Real): MathFunction => ({ least: 1, most: 1, apply: ([value]) => apply(value) });
const many = (apply: (values: Real[]) => Real): MathFunction => ({ least: 1, most: Infinity, apply });
const inexact = (apply: (value: number) => number): MathFunction => one((x) => real.float(apply(real.toFloat(x))));
const two = (apply: (a: Real, b: Real) => Real): MathFunction => ({
  least: 2,
  most: 2,
  apply: (values) => values.reduce((a, b) => apply(a, b)),
});

function whole(value: Real): bigint {
  const { s, n, d } = real.toFraction(value);
  if (d !== 1n) throw new ToolError(`Expected a whole number, not ${real.format(value)}`);
  return s * n;
}

function natural(value: Real): bigint {
  if (real.sign(value) < 0) throw new ToolError(`Expected a number that is not negative, not ${real.format(value)}`);
  return whole(value);
}

/** This loop and the next end early on huge input, because `fraction` refuses a result that grows too long. */
function permutations(n: bigint, k: bigint): Real {
  if (k > n) return count(0);
  let result = real.fraction(1n);
  for (let i = 0n; i < k; i++) result = real.fraction(result.n * (n - i));
  return result;
}

function combinations(n: bigint, k: bigint): Real {
  if (k > n) return count(0);
  let result = real.fraction(1n);
  for (let i = 0n; i < k && i < n - k; i++) result = real.fraction(result.n * (n - i) / (i + 1n));
  return result;
}

export function factorial(value: Real): Real {
  return permutations(natural(value), natural(value));
}

function squareRoot(value: Real): Real {
  if (typeof value !== "number" && real.sign(value) > 0) {
    const [top, bottom] = [wholeRoot(value.n), wholeRoot(value.d)];
    if (top * top === value.n && bottom * bottom === value.d) return real.fraction(top, bottom);
  }
  return real.float(Math.sqrt(real.toFloat(value)));
}

/** Newton's method, from above. */
function wholeRoot(value: bigint): bigint {
  let root = 1n << BigInt(value.toString(16).length * 2);
  while (root * root > value) root = (root + value / root) / 2n;
  return root;
}

function logarithm(value: Real, base: Real): Real {
  if (real.sign(value) <= 0 || real.sign(base) <= 0) throw new ToolError("A logarithm needs a number above zero");
  return real.divide(real.log10(value), real.log10(base));
}

/** sin(pi) is 0, although the nearest float to pi gives 1.2e-16. */
function wave(apply: (angle: number) => number, value: Real): number {
  const angle = real.toFloat(value);
  const result = apply(angle);
  return Math.abs(result) < Math.min(Math.abs(angle) * Number.EPSILON, 1e-12) ? 0 : result;
}

const sum = (values: Real[]): Real => values.reduce(real.add);
const mean = (values: Real[]): Real => real.divide(sum(values), count(values.length));
const compare = (a: Real, b: Real): number => real.sign(real.subtract(a, b));
const absolute = (value: Real): Real => real.sign(value) < 0 ? real.negate(value) : value;
const gcd = (a: Real, b: Real): Real => real.fraction(whole(a)).gcd(whole(b));
const lcm = (a: Real, b: Real): Real => real.sign(a) ? absolute(real.divide(real.multiply(a, b), gcd(a, b))) : a;

function median(values: Real[]): Real {
  return mean(values.toSorted(compare).slice((values.length - 1) >> 1, (values.length >> 1) + 1));
}

/** Of a sample, as in a spreadsheet. */
function variance(values: Real[]): Real {
  const centre = mean(values);
  const squares = values.map((value) => real.power(real.subtract(value, centre), count(2)));
  return real.divide(sum(squares), count(values.length - 1));
}

export const CONSTANTS = new Map<string, Real>([["pi", Math.PI], ["e", Math.E], ["tau", 2 * Math.PI]]);

export const FUNCTIONS = new Map<string, MathFunction>(Object.entries<MathFunction>({
  abs: one(absolute),
  floor: one(real.floor),
  ceil: one((x) => real.negate(real.floor(real.negate(x)))),
  round: { least: 1, most: 2, apply: ([x, decimals = 0]) => real.round(x, Number(whole(decimals))) },
  sqrt: one(squareRoot),
  cbrt: inexact(Math.cbrt),
  pow: two(real.power),
  mod: two(real.modulo),
  exp: inexact(Math.exp),
  ln: one((x) => logarithm(x, Math.E)),
  log: { least: 1, most: 2, apply: ([x, base = Math.E]) => logarithm(x, base) },
  log2: one((x) => logarithm(x, 2)),
  log10: one((x) => logarithm(x, 10)),
  sin: one((x) => wave(Math.sin, x)),
  cos: one((x) => wave(Math.cos, x)),
  tan: one((x) => real.divide(wave(Math.sin, x), wave(Math.cos, x))),
  asin: inexact(Math.asin),
  acos: inexact(Math.acos),
  atan: inexact(Math.atan),
  radians: inexact((x) => x / 180 * Math.PI),
  degrees: inexact((x) => x / Math.PI * 180),
  factorial: one(factorial),
  combinations: two((n, k) => combinations(natural(n), natural(k))),
  permutations: two((n, k) => permutations(natural(n), natural(k))),
  gcd: many((values) => values.reduce(gcd)),
  lcm: many((values) => values.reduce(lcm)),
  min: many((values) => values.reduce((a, b) => compare(a, b) <= 0 ? a : b)),
  max: many((values) => values.reduce((a, b) => compare(a, b) >= 0 ? a : b)),
  sum: many(sum),
  mean: many(mean),
  median: many(median),
  variance: { ...many(variance), least: 2 },
  std: { ...many((values) => squareRoot(variance(values))), least: 2 },
}));
