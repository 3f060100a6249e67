import assert from "node:assert/strict";
import { consecutiveCrashes } from "../../src/store/crashes.ts";

// Written out, because this is what stored journals hold.
const crash = { type: "run.stopped", status: "interrupted", early: true, error: "Its process died." };
const interruption = { type: "run.stopped", status: "interrupted", early: true };
const notice = { type: "notice", text: "Resumed" };

Deno.test("crashes are counted back to the last stop of another kind", () => {
  assert.equal(consecutiveCrashes([notice]), 0);
  assert.equal(consecutiveCrashes([crash, notice, crash, notice]), 2);
  assert.equal(consecutiveCrashes([crash, interruption, crash]), 1);
  assert.equal(consecutiveCrashes([crash, crash, interruption]), 0);
});
