import assert from "node:assert/strict";
import { parseDotenv } from "../../src/config/dotenv.ts";

const read = (text) => Object.fromEntries([...parseDotenv(text, ".env")].map(([name, { value }]) => [name, value]));

Deno.test("every usual way to write a variable gives its value", () => {
  const lines = [
    "A=b#c",
    "export A=b#c",
    "  A = b#c  ",
    "A=b#c # note",
    'A="b#c" # "note"',
    "A='b#c'",
    "A=\nA=b#c\nA=b#c",
  ];
  for (const line of lines) assert.deepEqual(read(`# note\n\n${line}\nEMPTY= # note\n`), { A: "b#c" });
  assert.deepEqual(read(`A="1\n# 2\\n\\"3\\" \\d"\nB='$A\\n\n'\nC={"x": "y=z"}`), {
    A: '1\n# 2\n"3" \\d',
    B: "$A\\n\n",
    C: '{"x": "y=z"}',
  });
});

Deno.test("a broken line is refused with its number and without its value", () => {
  const faults = {
    "hunter2": /NAME=value/,
    "B: hunter2": /NAME=value/,
    'B="hunter2\nC=1': /never closed/,
    "B='hunter2' x": /after its closing quote/,
    "B=“hunter2”": /curly quotes/,
    "A=hunter2": /another value at .env:1/,
  };
  for (const [line, message] of Object.entries(faults)) {
    assert.throws(() => read(`A=1\n${line}`), { name: "InputError", message });
    assert.throws(
      () => read(`A=1\n${line}`),
      ({ message }) => message.startsWith(".env:2: ") && !/hunter2/.test(message),
    );
  }
});
