import assert from "node:assert/strict";
import { parseSince, toCsv } from "../../src/cli/commands/cost.ts";

Deno.test("--since takes names, ages and dates, on the user's clock", () => {
  const now = new Date(2027, 2, 3, 15);
  const cases = {
    "today": new Date(2027, 2, 3),
    "Yesterday": new Date(2027, 2, 2),
    "week": new Date(2027, 2, 1),
    "month": new Date(2027, 2, 1),
    "2h": new Date(2027, 2, 3, 13),
    "30 minutes": new Date(2027, 2, 3, 14, 30),
    "2027-02": new Date(2027, 1, 1),
    "2027-02-28": new Date(2027, 1, 28),
    "2027-02-28T10:00:00Z": new Date(Date.UTC(2027, 1, 28, 10)),
  };
  for (const [text, date] of Object.entries(cases)) assert.equal(parseSince(text, now), date.getTime(), text);
  for (const text of ["soon", "7", "2027-02-30", "2027-13-01", "01/02/2027", "1 month", ""]) {
    assert.throws(() => parseSince(text, now), /give a date/, text);
  }
});

Deno.test("no cell of the CSV can be a formula or break its row", () => {
  const row = { usd: 0.5, calls: 1, input_tokens: 2, cached_tokens: 3, output_tokens: 4, estimated: false };
  const keys = ["plain", "=1+1", " @SUM(A1)", "-2", "+x", 'a,"b"', "a;=b"];
  assert.deepEqual(
    toCsv("project", keys.map((key) => ({ key, ...row }))).split("\n").slice(1, -1).map((line) =>
      line.replace(",0.500000,1,2,3,4,false", "")
    ),
    ["plain", "'=1+1", "' @SUM(A1)", "'-2", "'+x", '"a,""b"""', '"a;=b"'],
  );
});
