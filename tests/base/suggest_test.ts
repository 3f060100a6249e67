import assert from "node:assert/strict";
import { didYouMean } from "../../src/base/suggest.ts";

const KEYS = ["budget", "max_steps", "mode", "models", "read_file", "write_file", "id"];

Deno.test("a slip, another case or a part of a name gets the nearest candidate", () => {
  const slips = {
    budgte: "budget",
    maxSteps: "max_steps",
    modles: "models",
    mdoe: "mode",
    ID: "id",
    write: "write_file",
  };
  for (const [typed, meant] of Object.entries(slips)) {
    assert.equal(didYouMean(typed, KEYS), ` Did you mean "${meant}"?`);
  }
});

Deno.test("a word that is near nothing, or part of several, gets no guess", () => {
  for (const typed of ["colour", "if", "", "file", "x".repeat(1e6)]) assert.equal(didYouMean(typed, KEYS), "");
});
