import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeText, readText } from "../../src/base/text_file.ts";
import { tempFolder } from "../support/temp.ts";

Deno.test("a text is the same with a BOM, in UTF-16 and with any line ends", () => {
  const text = "goal: café 😀\nnodes:\n";
  for (const saved of [text, text.replaceAll("\n", "\r\n"), text.replaceAll("\n", "\r")]) {
    const marked = (encoding) => Buffer.from(`\ufeff${saved}`, encoding);
    for (const bytes of [Buffer.from(saved), marked("utf8"), marked("utf16le"), marked("utf16le").swap16()]) {
      assert.equal(decodeText(bytes, "the task"), text);
    }
  }
});

Deno.test("what cannot be read as text is refused, with the reason", () => {
  using folder = tempFolder({
    latin: Buffer.from("one\ncafé\n", "latin1"),
    binary: new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0]),
    full: "a".repeat(5 * 1024 * 1024),
    over: "a".repeat(5 * 1024 * 1024 + 1),
  });
  const reasons = {
    latin: /the plan .*latin:2: .*Save it as UTF-8/,
    binary: /binary data/,
    over: /limit of 5 MB/,
    missing: /no such file/,
    ".": /it is a folder/,
    "full/inside": /not a folder/,
  };
  for (const [name, message] of Object.entries(reasons)) {
    assert.throws(() => readText(folder.join(name), "the plan"), { name: "InputError", message });
  }
  assert.equal(readText(folder.join("full"), "the plan").length, 5 * 1024 * 1024);
});
