/** Arithmetic by recursive descent. It has no variables, loops, ranges or properties, so it cannot run code. */
import { ToolError } from "../../base/errors.ts";
import { withTimeLimit } from "../text/time_limit.ts";
import { CONSTANTS, factorial, FUNCTIONS } from "./functions.ts";
import type { Real } from "./real.ts";
import * as real from "./real.ts";
import { NotationError, tokenize } from "./tokens.ts";

const MAX_CHARS = 100_000;
const MAX_DEPTH = 100;
const LIMIT_MS = 1_000;

export function evaluate(expression: string): Real {
  if (expression.length > MAX_CHARS) throw new ToolError(`The expression is over the limit of ${MAX_CHARS} characters`);
  const work = (): Real => new Evaluator(tokenize(expression)).whole();
  // The watchdog costs more than everyday sums do. Only length, powers, factorials and functions can make one slow.
  if (expression.length < 200 && !/[^\d\s+*/().,%-]|\*\*/.test(expression)) return work();
  return withTimeLimit(LIMIT_MS, "The expression is too costly and was stopped", work);
}

/** Tells notation from prose. A division by zero is still arithmetic. */
export function isArithmetic(text: string): boolean {
  try {
    evaluate(text);
    return true;
  } catch (error) {
    return !(error instanceof NotationError);
  }
}

const isNumber = (token = ""): boolean => /^\.?\d/.test(token);
const opensTerm = (token = ""): boolean => token === "(" || CONSTANTS.has(token) || FUNCTIONS.has(token);

class Evaluator {
  #position = 0;
  #depth = 0;

  constructor(private readonly tokens: string[]) {}

  whole(): Real {
    const value = this.#sum();
    if (this.#peek() !== undefined) throw this.#unexpected();
    return value;
  }

  #sum(): Real {
    const first = this.#position;
    let value = this.#product();
    const sumsPercentages = this.#isPercentage(first);
    for (let operator; (operator = this.#take("+", "-"));) {
      const start = this.#position;
      let term = this.#product();
      // As on a pocket calculator, 80 + 15% is 92. But 10% + 5% is 15%.
      if (this.#isPercentage(start) && !sumsPercentages) term = real.multiply(value, term);
      value = operator === "+" ? real.add(value, term) : real.subtract(value, term);
    }
    return value;
  }

  /** Whether all that was read since `start` is a number and a percent sign. */
  #isPercentage(start: number): boolean {
    return this.#position === start + 2 && this.#peek(-1) === "%";
  }

  #product(): Real {
    let value = this.#signed();
    while (true) {
      if (this.#take("/")) value = real.divide(value, this.#signed());
      else if (this.#take("//")) value = real.floor(real.divide(value, this.#signed()));
      else if (this.#take("%", "mod")) value = real.modulo(value, this.#signed());
      else if (this.#take("*", "of") || opensTerm(this.#peek())) value = real.multiply(value, this.#signed());
      else return value;
    }
  }

  /** Every recursion passes through here. */
  #signed(): Real {
    if (++this.#depth > MAX_DEPTH) throw new ToolError(`The expression is nested over ${MAX_DEPTH} levels deep`);
    const sign = this.#take("+", "-");
    let value = sign ? this.#signed() : this.#suffixed();
    if (!sign && this.#take("^")) value = real.power(value, this.#signed());
    this.#depth--;
    return sign === "-" ? real.negate(value) : value;
  }

  #suffixed(): Real {
    let value = this.#atom();
    if (this.#take("!")) value = factorial(value);
    if (this.#take("deg")) value = real.multiply(value, Math.PI / 180);
    const isRemainder = isNumber(this.#peek(1)) || opensTerm(this.#peek(1));
    return !isRemainder && this.#take("%") ? real.divide(value, real.fraction(100n)) : value;
  }

  #atom(): Real {
    const token = this.#peek() ?? "";
    if (!isNumber(token) && !opensTerm(token)) throw this.#unexpected();
    this.#position++;
    if (/^0[xbo]/.test(token)) return real.fraction(BigInt(token));
    if (isNumber(token)) return real.parseDecimal(token.replaceAll("_", ""));
    if (token !== "(") return CONSTANTS.get(token) ?? this.#call(token);
    const value = this.#sum();
    this.#expect(")");
    return value;
  }

  #call(name: string): Real {
    const [first, ...rest] = this.#take("(") ? this.#values() : [this.#signed()];
    const found = FUNCTIONS.get(name);
    if (!found || first === undefined || rest.length + 1 < found.least || rest.length + 1 > found.most) {
      throw new NotationError(`${name} cannot take ${rest.length + 1} value${rest.length ? "s" : ""}`);
    }
    return found.apply([first, ...rest]);
  }

  /** Both `sum(1, 2)` and `sum([1, 2])`. */
  #values(): Real[] {
    const isList = this.#take("[");
    const values = [this.#sum()];
    while (this.#take(",")) values.push(this.#sum());
    if (isList) this.#expect("]");
    this.#expect(")");
    return values;
  }

  #peek(offset = 0): string | undefined {
    return this.tokens[this.#position + offset];
  }

  #take(...choices: string[]): string | undefined {
    return choices.includes(this.#peek() ?? "") ? this.tokens[this.#position++] : undefined;
  }

  #expect(token: string): void {
    if (this.#take(token)) return;
    throw this.#peek() ? this.#unexpected() : new NotationError(`The expression lacks a closing "${token}"`);
  }

  #unexpected(): NotationError {
    const token = this.#peek()?.slice(0, 40);
    if (token === undefined) return new NotationError("The expression ends where a number should follow");
    const hint = /^[a-z]/.test(token)
      ? `There are no variables or units. Known names: ${[...CONSTANTS.keys(), ...FUNCTIONS.keys()].join(", ")}`
      : "Write one expression, such as (2 + 3) * 4";
    return new NotationError(`Unexpected "${token}" in the expression. ${hint}`);
  }
}
