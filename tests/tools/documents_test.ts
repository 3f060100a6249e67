import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { zipSync } from "fflate";
import { documentText } from "../../src/tools/documents/document_text.ts";
import { parseDocument } from "../../src/tools/documents/parse.ts";
import { installation } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";

const bytesOf = (name) => Deno.readFileSync(join(import.meta.dirname, "../fixtures/documents", name));
const parsed = (name) => parseDocument(bytesOf(name), name);

Deno.test("a workbook gives every sheet, with exact values, ISO dates and the results of formulas", async () => {
  const expected = [
    "## Sheet: Sales",
    "Name,Day,Amount,Share,Postcode,Total",
    '"Müller, J.",2024-02-01,1234.567,12.5%,01067,2469.134',
    "Ōta,2024-12-31 23:59:59,0.3,TRUE,09:30:00,=C3*2",
    "",
    "## Sheet: Notes (hidden)",
    "30:00:00",
    "[Rows 2 to 999999 are empty]",
    ",far",
  ].join("\n");
  assert.equal(await parsed("sales.xlsx"), expected);
  assert.equal(await parsed("sales_1904.xlsx"), expected);
  assert.equal(await parsed("old.xls"), "## Sheet: Old\nMüller,2024-02-01");
  assert.equal(await parsed("uncalculated.xlsx"), "## Sheet: Sheet1\n0,2,=A1+B1");
});

Deno.test("mail is decoded, with the text of its attachments, however its lines end", async () => {
  const text = await parsed("mail.eml");
  assert.match(text, /^From: Jürgen <j@example.com>\n.*\nDate: Thu, 01 Feb 2024 23:30:00 -0800\nSubject: Grüße\n/);
  assert.match(text, /Schöne Grüße €\n\n## Attachment: Übersicht.xls .*\n## Sheet: Old\nMüller/);
  const raw = Buffer.from(bytesOf("mail.eml")).toString();
  assert.equal(await parseDocument(Buffer.from(`\ufeff${raw.replaceAll("\n", "\r\n")}`), "MAIL.EML"), text);
  assert.equal(await parseDocument(Buffer.from(raw.replaceAll("\n", "\r")), "a.eml"), text);
  assert.equal(await parseDocument(Buffer.from(`\ufeff${raw}`, "utf16le"), "a.eml"), text);
  const box = `From a@example.com Thu Feb  1 10:00:00 2024\n${raw}\n`.repeat(2);
  assert.equal(
    await parseDocument(Buffer.from(box), "in.mbox"),
    `## Message 1 of 2\n\n${text}\n\n## Message 2 of 2\n\n${text}`,
  );
});

Deno.test("an archive that would expand too far is refused unread, and other files are no documents", async () => {
  const bomb = Buffer.from(zipSync({ "word/document.xml": randomBytes(200_000) }));
  bomb.writeUInt32LE(150e6, bomb.lastIndexOf("PK\x01\x02") + 24);
  await assert.rejects(parseDocument(bomb, "a.docx"), /expands past the limit of 100 MB/);
  assert.equal(await parseDocument(zipSync({ "a.txt": new Uint8Array(1) }), "a.docx"), undefined);
  assert.equal(await documentText(Buffer.from("Files start with %PDF-1.4"), { name: "notes.txt" }), undefined);
});

slow()("the built product reads PDF, Word, Excel and mail files", async () => {
  const names = ["invoice.pdf", "offer.docx", "mail.eml"];
  using site = installation({ files: Object.fromEntries(names.map((name) => [name, bytesOf(name)])) });
  const nodes = names.map((path) => ({ id: path.split(".")[0], tool: "read_file", args: { path } }));
  const run = await site.json("run", "--plan", site.plan(nodes), "--yes");
  const [pdf, word, mail] = run.nodes.map(({ output }) => output);
  assert.match(
    pdf,
    /Invoice for Müller\nTotal 99.50 €\n\nField payer: Accounts\n\n## Page 2 of 2\n\(This page has no text/,
  );
  assert.equal(word.trim(), "Header: Ref 42\n\n# Offer\n\nDear Ms Müller & Co,\n\nItem | Price\nTea | 4.50");
  assert.match(mail, /Müller,2024-02-01/);
});

slow()("a locked, damaged or hostile document is refused with its cause", async () => {
  await assert.rejects(documentText(bytesOf("locked.pdf")), /protected by a password/);
  await assert.rejects(documentText(bytesOf("sales.xlsx").subarray(0, 2000)), /it is damaged/);
  // Each pair of bytes stands for 128 spaces, so the page expands to 2.5 GB.
  const stream = deflateSync(Buffer.alloc(40_000_000, "8120", "hex"));
  const bomb = Buffer.concat([
    Buffer.from(
      "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>endobj\n" +
        `4 0 obj<</Length ${stream.length}/Filter[/FlateDecode/RunLengthDecode]>>stream\n`,
    ),
    stream,
    Buffer.from("\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"),
  ]);
  await assert.rejects(documentText(bomb), /past the limit of 1000 MB|longer than the limit/);
});
