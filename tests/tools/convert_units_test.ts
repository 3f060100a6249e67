import assert from "node:assert/strict";
import { convertUnits } from "../../src/tools/math/tools.ts";
import { UNITS } from "../../src/tools/math/unit_table.ts";
import { call } from "./call.ts";

const run = (value, from, to) => call(convertUnits, { value, from, to });

Deno.test("convert_units takes everyday names", async () => {
  for (
    const [value, from, to, expected] of [
      [5, "miles", "km", "8.04672"],
      [3, "Metres", "feet", "9.84251968503937"],
      ["1,200", "inches", "ft", "100"],
      [212, "°F", "degrees Celsius", "100"],
      [-40, "c", "f", "-40"],
      [0, "K", "℃", "-273.15"],
      [1, "GiB", "MB", "1073.741824"],
      [1, "gb", "mb", "1000"],
      [8, "Mb", "MB", "1"],
      [100, "Mbps", "MB/s", "12.5"],
      [2, "lbs", "oz", "32"],
      [1, "cup", "oz", "8"],
      [1, "tbsp", "tsps", "3"],
      [1, "acre", "sq. ft.", "43560"],
      [1, "m³", "litres", "1000"],
      [60, "miles per hour", "km/h", "96.56064"],
      [1, "m/s", "kph", "3.6"],
      [1, "ms", "µs", "1000"],
      [1, "year", "days", "365"],
      [180, "degrees", "radians", "3.14159265358979"],
      [1, "MW", "mW", "1000000000"],
      [1e-7, "kg", "mg", "0.1"],
    ]
  ) assert.equal(await run(value, from, to), `${expected} ${to}`);
});

Deno.test("every listed name converts to its unit's first name unchanged", async () => {
  for (const list of Object.values(UNITS).flatMap(Object.keys)) {
    const names = list.split(", ");
    for (const name of names) assert.equal(await run(7, name, names[0]), `7 ${names[0]}`, name);
  }
});

Deno.test("convert_units refuses what has no answer", async () => {
  await assert.rejects(run(1, "kg", "miles"), /Cannot convert kg \(mass\) to miles \(length\)/);
  await assert.rejects(run(1, "USD", "EUR"), /Unknown unit "USD"/);
  await assert.rejects(run(1, "constructor", "m"), /Unknown unit/);
  await assert.rejects(run(1, "Mm", "m"), /Unknown unit "Mm"/);
  await assert.rejects(run(-300, "C", "F"), /below absolute zero/);
  await assert.rejects(run("five", "m", "ft"), /Unexpected "five"/);
});
