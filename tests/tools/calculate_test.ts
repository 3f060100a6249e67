import * as fc from "fast-check";
import assert from "node:assert/strict";
import { ToolError } from "../../src/base/errors.ts";
import { calculate } from "../../src/tools/math/tools.ts";
import { slow } from "../support/needs.ts";
import { call } from "./call.ts";

const run = (expression) => call(calculate, { expression });

Deno.test("calculate gives the answers that people expect", async () => {
  for (
    const [expression, expected] of Object.entries({
      "0.1 + 0.2": "0.3",
      "0.1 + 0.2 - 0.3": "0",
      "1/3 * 3": "1",
      "2/3": "0.666666666666667",
      "-1/8": "-0.125",
      "2^100": "1267650600228229401496703205376",
      "9007199254740993 + 0.5": "9007199254740993.5",
      "25!": "15511210043330985984000000",
      "1000! / 999!": "1000",
      "10^400 / 3": "3.33333333333333e399",
      "2 ** 3 ** 2": "512",
      "-2^2": "-4",
      "2^-2": "0.25",
      "(-8)^(1/3)": "-2",
      "(-1)^(10^100)": "1",
      "15% of 80": "12",
      "80 + 15%": "92",
      "80 - 15% - 10%": "61.2",
      "10% + 5%": "0.15",
      "200 * 5%": "10",
      "17 % 5": "2",
      "17 % -5": "-3",
      "-7 mod 3": "2",
      "7 // 2": "3",
      "$1,250.50 × 2": "2501",
      "(1,000 + 1) * 2": "2002",
      "max(100,200)": "200",
      "3 x 4 =": "12",
      "0xff + 0b11 + 1_000 + 1e3": "2258",
      "2(3 + 4)": "14",
      "round(2pi, 4)": "6.2832",
      "round(1.005, 2)": "1.01",
      "round(-2.5)": "-3",
      "round(1250, -2)": "1300",
      "Math.sqrt(2)^2 - 2": "0",
      "sqrt(2)": "1.4142135623731",
      "sqrt(10^40)": "100000000000000000000",
      "floor(sqrt(3)^2)": "3",
      "sin(pi)": "0",
      "sin(30°)": "0.5",
      "cos(90 deg)": "0",
      "log(8, 2)": "3",
      "ln(e)": "1",
      "log10(10^1000)": "1000",
      "mean([1, 2, 6])": "3",
      "median(4, 1, 3, 2)": "2.5",
      "std(2, 4, 6)": "2",
      "lcm(4, 6) + gcd(12, 18)": "18",
      "combinations(52, 5)": "2598960",
      "round(1000 * (1 + 0.05/365)^(365*30), 2)": "4481.23",
    })
  ) assert.equal(await run(expression), expected, expression);
});

slow()("calculate says why there is no answer, whatever the input asks of it", async () => {
  for (
    const [expression, message] of [
      ...["1/0", "1/(0.3 - 0.1 - 0.2)", "5 mod 0", "0^-1", "tan(90°)"].map((text) => [text, /Division by zero/]),
      ...["9^9^9", "9^9^9^9", "1e999999999", "99999999999!", "0.5^1e9", "round(1, 1e9)", "combinations(1e30, 1e20)"]
        .map((text) => [text, /out of range|too costly/]),
      ...["1:1e9", "zeros(1e5, 1e5)", "f(x) = f(x)", "pi.constructor", "constructor(1)", "__proto__", "1 2", "5!!"]
        .map((text) => [text, /Unexpected/]),
      ...["(", "-", "sqrt ", "2^"].map((text) => [text.repeat(10_000) + "1", /nested/]),
      ["sqrt(-1)", /not a real number/],
      ["ln(0)", /above zero/],
      ["2.5!", /whole number/],
      ["(1 + 2", /closing "\)"/],
      ["", /ends where/],
      ["sqrt(1, 2)", /cannot take 2 values/],
      ["sum(1,200, 3,400)", /thousands separators/],
      ["1+".repeat(60_000) + "1", /limit of 100000/],
      ["3^20000/7^11000*0+".repeat(5_000) + "1", /too costly/],
    ]
  ) {
    await assert.rejects(
      run(expression),
      (error) => error instanceof ToolError && message.test(error.message),
      expression,
    );
  }
});

Deno.test("calculate agrees with BigInt on whole numbers", () =>
  fc.assert(
    fc.asyncProperty(fc.bigInt(), fc.bigInt(), fc.bigInt(), async (a, b, c) => {
      assert.equal(await run(`${a} - ${b} * ${c}`), String(a - b * c));
    }),
    { seed: 1 },
  ));

slow()("calculate answers any jumble of tokens with a number or a ToolError", () => {
  const token = fc.constantFrom(
    ..."0 1 9 .5 1e308 0x + - * / // ^ % ! ( ) [ ] , pi sqrt( round( log( lcm( °".split(" "),
  );
  return fc.assert(
    fc.asyncProperty(fc.array(token, { maxLength: 7 }), async (tokens) => {
      const result = await run(tokens.join("")).catch((error) => error);
      if (!(result instanceof ToolError)) assert.match(result, /^-?\d+(\.\d+)?(e[+-]?\d+)?$/);
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
