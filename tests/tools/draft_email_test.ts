import * as fc from "fast-check";
import assert from "node:assert/strict";
import { draftEmail } from "../../src/tools/email/draft.ts";
import { outputOf } from "../sandbox/egress/loopback.ts";
import { testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { call, inFolder } from "./call.ts";

const testWithPython = testNeeding("Python", works("python3", "--version"));
const draft = async (folder, args) =>
  call(draftEmail, { to: "a@example.com", subject: "Q3 totals!", body: "Hello", ...args }, await inFolder(folder));

const READER = `
import email, email.policy, json, sys
def read(path):
    message = email.message_from_bytes(open(path, "rb").read(), policy=email.policy.strict)
    assert message["Date"].datetime and not any(value.defects for value in message.values())
    people = lambda field: [[a.display_name, a.addr_spec] for a in message[field].addresses] if message[field] else []
    return {
        "to": people("To"), "cc": people("Cc"), "subject": message["Subject"],
        "body": message.get_body().get_content().replace("\\r\\n", "\\n"),
        "files": [[p.get_filename(), p.get_content_type(), list(p.get_payload(decode=True))] for p in message.iter_attachments()],
    }
print(json.dumps([read(path) for path in sys.argv[1:]]))`;

async function readWithPython(folder, names) {
  for (const name of names) assert.match(folder.read(name), /^([ -~]{0,78}\r\n)+$/);
  return JSON.parse(await outputOf("python3", ["-c", READER, ...names.map((name) => folder.join(name))]));
}

testWithPython("Python reads a draft's people, text and attachments as they were given", async () => {
  const bytes = Array.from({ length: 256 }, (_, byte) => byte);
  using folder = tempFolder({ "out/totals.csv": "a\n", 'Größe "1".bin': new Uint8Array(bytes) });
  await draft(folder, {
    to: '"Sales, EMEA" <sales@example.com>; Büro Köln <b@bücher.example>',
    cc: ["c+tag@example.com"],
    subject: "Größe 日本語 🎉",
    body: "Grüße\r\n.\nFrom here = there \n",
    attachments: ["out/totals.csv", 'Größe "1".bin'],
    path: "mail/a.eml",
  });
  assert.deepEqual(await readWithPython(folder, ["mail/a.eml"]), [{
    to: [["Sales, EMEA", "sales@example.com"], ["Büro Köln", "b@xn--bcher-kva.example"]],
    cc: [["", "c+tag@example.com"]],
    subject: "Größe 日本語 🎉",
    body: "Grüße\n.\nFrom here = there \n",
    files: [["totals.csv", "text/csv", [97, 10]], ['Größe "1".bin', "application/octet-stream", bytes]],
  }]);
});

testWithPython("any subject and body survive", async () => {
  using folder = tempFolder();
  const pieces = fc.constantFrom("word", " ", " ", "=", "é", "🎉", "=?utf-8?B?eA==?=", "x".repeat(40), "Bcc:", '"');
  const plain = fc.constantFrom("word ", "a ", " ", "x".repeat(33));
  const line = fc.oneof(...[pieces, plain].map((unit) => fc.string({ unit, maxLength: 40, size: "max" })));
  const cases = (await fc.sample(fc.record({ subject: line, lines: fc.array(line) }), { seed: 1, numRuns: 80 }))
    .map(({ subject, lines }) => ({ subject: subject.trim(), body: `${lines.join("\n")}\n` }));
  for (const [index, each] of cases.entries()) await draft(folder, { ...each, path: `${index}.eml` });
  const read = await readWithPython(folder, cases.map((_, index) => `${index}.eml`));
  assert.deepEqual(read.map(({ subject, body }) => ({ subject, body })), cases);
});

Deno.test("a draft never replaces a file", async () => {
  using folder = tempFolder({ "q3-totals.eml": "mine" });
  assert.equal(await draft(folder), "Saved the draft as q3-totals-2.eml. It was not sent.");
  assert.match(folder.read("q3-totals-2.eml"), /^To: a@example.com\r\nSubject: Q3 totals!\r$/m);
  await assert.rejects(draft(folder, { path: "q3-totals.eml" }), /exists already/);
  assert.equal(folder.read("q3-totals.eml"), "mine");
});

Deno.test("a draft takes no extra header and nothing from outside, and a refusal leaves no file", async () => {
  using outside = tempFolder({ canary: "x" });
  using folder = tempFolder({ big: "" });
  Deno.symlinkSync(outside.path, folder.join("link"));
  Deno.truncateSync(folder.join("big"), 26e6);
  for (
    const [args, message] of [
      [{ subject: "Hi\r\nBcc: b@example.com" }, /"subject" must be a single line/],
      [{ to: "a@example.com\nBcc: b@example.com" }, /"to" must be a single line/],
      [{ cc: ["Name\r<b@example.com>"] }, /"cc" must be a single line/],
      [{ to: "the boss" }, /not an email address/],
      [{ to: "a@example.com <b@example.com>" }, /not an email address/],
      [{ to: [] }, /needs an address/],
      [{ path: "notes.txt" }, /must end with .eml/],
      [{ path: "link/a.eml" }, /outside the workspace/],
      [{ attachments: ["link/canary"] }, /outside the workspace/],
      [{ attachments: ["absent"] }, /does not exist/],
      [{ attachments: ["big"] }, /25 MB/],
    ]
  ) await assert.rejects(draft(folder, args), message);
  assert.equal([...Deno.readDirSync(folder.path)].length, 2);
});
