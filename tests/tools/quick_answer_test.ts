import assert from "node:assert/strict";
import { calculate, convertUnits } from "../../src/tools/math/tools.ts";
import { quickCall } from "../../src/tools/quick_answer.ts";
import { call } from "./call.ts";

Deno.test("arithmetic and conversions go to their tools", async () => {
  for (
    const [task, answer] of Object.entries({
      "what is 17 * 23?": "391",
      "2+2": "4",
      "What's 10/4": "2.5",
      "what is 10!": "3628800",
      "calculate 15% of 80": "12",
      "Please compute (1,200 - 200) / 8.": "125",
      "what is 12 times 12 minus 4, please?": "140",
      "what is the square root of 144?": "12",
      "convert 5 miles to km": "8.04672 km",
      "how many feet in 3 meters": "9.84251968503937 feet",
      "How many ounces are there in a pound?": "16 ounces",
      "100 F in C": "37.7777777777778 C",
      "what is -40°C in fahrenheit?": "-40 fahrenheit",
      "12 in in cm": "30.48 cm",
      "1,024 MiB to GiB": "1 GiB",
      "1/2 cup to tbsp": "8 tbsp",
    })
  ) {
    const found = await quickCall(task);
    assert.ok(found, task);
    const tool = [calculate, convertUnits].find(({ name }) => name === found.tool);
    assert.equal(await call(tool, found.args), answer);
  }
  assert.deepEqual(await quickCall("what is 1/0?"), { tool: "calculate", args: { expression: "1/0" } });
});

Deno.test("anything else is left to a model", async () => {
  for (
    const task of [
      "",
      "42",
      "what is 404?",
      "what is -5",
      "what is 50%",
      "what is pi",
      "2024-01-15",
      "what is 12/25/2024?",
      "what is 2024-12",
      "25.12.2024",
      "3/4",
      "what is 9/11?",
      "what is 24/7",
      "555-1234",
      "what is +1 555-123-4567",
      "(555) 123-4567",
      "what is 1939-1945",
      "10.0.0.0/8",
      "1920x1080",
      "*/5 * * * *",
      "what is 2 of 3",
      "what is 2x + 3",
      "what is 6 * 7!",
      "what is 1,5 + 2,5",
      "1 + 1\n- 2",
      "what is 17 * 23? Write it to answer.txt",
      "calculate the total of sales.csv",
      "convert 5 files to pdf",
      "convert 100 USD to EUR",
      "convert 5 pounds to euros",
      "5 miles to kg",
      "3 days in Paris",
      "how many days in a month",
      "how many days in 2024",
      "convert 5 miles to km and save it",
    ]
  ) assert.equal(await quickCall(task), undefined, task);
});
