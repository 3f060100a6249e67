import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { editFile } from "../../src/tools/files/edit.ts";
import { readFile } from "../../src/tools/files/read.ts";
import { deleteFile, listFiles, writeFile } from "../../src/tools/files/tools.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { tempFolder } from "../support/temp.ts";
import { shell } from "../workspace/support.ts";
import { AS_PLAN } from "./call.ts";

const fileTools = [readFile, listFiles, writeFile, editFile, deleteFile];

async function bytesOf(folder, name, args, signal = new AbortController().signal) {
  const tool = fileTools.find((tool) => tool.name === name);
  const workspace = await openWorkspace(folder.path, { home: folder.join(".data") });
  const chunks = [];
  const text = await tool.run(tool.parameters.parse(args), {
    ...AS_PLAN,
    workspace,
    signal,
    stdout: (bytes) => chunks.push(bytes),
  });
  return Buffer.concat([...chunks, Buffer.from(text ?? "")]);
}

const call = async (...args) => String(await bytesOf(...args));
const fails = (promise, message) => assert.rejects(promise, { name: "ToolError", message });
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

Deno.test("read_file gives a whole file's bytes unaltered", async () => {
  const binary = Buffer.alloc(700_000).map((_, at) => at % 253);
  const files = { binary, bom: Buffer.from("\ufeffa\r\n"), wide: utf16("é"), empty: Buffer.alloc(0) };
  using folder = tempFolder(files);
  for (const path in files) assert.deepEqual(await bytesOf(folder, "read_file", { path }), files[path]);
  await assert.rejects(call(folder, "read_file", { path: "binary" }, AbortSignal.abort()), { name: "AbortError" });
});

Deno.test("read_file gives a range of lines", async () => {
  const lines = Array.from({ length: 60_000 }, (_, n) => `é€ ${n + 1}\r\n`);
  using folder = tempFolder({ long: lines.join(""), wide: utf16("a\nb\nc").swap16() });
  const read = (path, start_line, end_line) => call(folder, "read_file", { path, start_line, end_line });
  assert.equal(await read("long", 2, 59_999), lines.slice(1, -1).join(""));
  assert.equal(await read("wide", 2), "b\nc");
  assert.equal(await read("wide", undefined, 1), "a\n");
  await fails(read("wide", 4), /ends at line 3/);
  await fails(read("wide", 2, 1), /comes before/);
});

Deno.test("a wrong path is answered with what would help", async () => {
  using folder = tempFolder({ "a.txt": "", "sales.csv": "", "data/x": "" });
  shell(folder.path, "mkfifo pipe");
  await fails(call(folder, "read_file", { path: "Sale.csv" }), /closest names are "sales.csv"/);
  await fails(call(folder, "list_files", { path: "dat/deep" }), /closest names are "data"/);
  await fails(call(folder, "list_files", { path: "a.txt" }), /read_file/);
  await fails(call(folder, "write_file", { path: "a.txt/b/c", content: "" }), /folders is a file/);
  await fails(call(folder, "write_file", { path: "new/", content: "" }), /file's name/);
  const calls = { read_file: {}, write_file: { content: "" }, edit_file: { old: "a", new: "b" } };
  for (const [name, args] of Object.entries(calls)) {
    await fails(call(folder, name, { ...args, path: "data" }), /is a folder/);
    await fails(call(folder, name, { ...args, path: "pipe" }), /pipe, socket or device/);
    await fails(call(folder, name, { ...args, path: "n".repeat(300) }), /too long/);
    await assert.rejects(call(folder, name, { ...args, path: "../x" }), { name: "DeniedError" });
  }
});

Deno.test("list_files marks folders and quotes odd names", async () => {
  using folder = tempFolder({ b: "", "a/x": "", "c\nd": "" });
  assert.equal(await call(folder, "list_files", {}), 'a/\nb\n"c\\nd"\n');
});

Deno.test("write_file makes folders, keeps modes and links, and spares a hard link's other name", async () => {
  using outside = tempFolder({ original: "outside" });
  using folder = tempFolder({ script: "", locked: "keep" });
  shell(folder.path, `chmod 751 script; chmod 444 locked; ln -s script link; ln ${outside.join("original")} hard`);
  for (const path of ["a/b/c", "link", "hard"]) await call(folder, "write_file", { path, content: path });
  await fails(call(folder, "write_file", { path: "locked", content: "" }), /read-only/);
  await assert.rejects(call(folder, "write_file", { path: "script", content: "" }, AbortSignal.abort()));
  assert.deepEqual(["a/b/c", "script", "hard", "locked"].map(folder.read), ["a/b/c", "link", "hard", "keep"]);
  assert.equal(outside.read("original"), "outside");
  assert.equal(Deno.statSync(folder.join("script")).mode & 0o777, 0o751);
  assert.equal(await call(folder, "list_files", {}), "a/\nhard\nlink\nlocked\nscript\n");
});

Deno.test("edit_file changes the match and no other byte", async () => {
  const cases = [
    ["a b c", "b", "$& $1 $$", "a $& $1 $$ c"],
    ["\ufeffa\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "\ufeffx\r\ny\r\nz\r\nc\r\n"],
    ["a\r\nb\nc\n", "b", "b\nb", "a\r\nb\nb\nc\n"],
    ["a\r\nb", "\nb", "\nc", "a\r\nc"],
    ["a\r\nb", "a\r\n", "a\n", "a\nb"],
    [utf16("é\r\nb"), "é\n", "€\n", utf16("€\r\nb")],
    [utf16("ab").swap16(), "b", "c", utf16("ac").swap16()],
  ];
  for (const [content, old, replacement, expected] of cases) {
    using folder = tempFolder({ f: content });
    await call(folder, "edit_file", { path: "f", old, new: replacement });
    assert.deepEqual(Buffer.from(Deno.readFileSync(folder.join("f"))), Buffer.from(expected));
  }
});

Deno.test("edit_file refuses what is ambiguous, absent or not text", async () => {
  const text = "x = 1\n\tif (y) {\nx = 1\naaa";
  using folder = tempFolder({ f: text, latin: new Uint8Array([0x61, 0xe9]) });
  const edit = (old, path = "f") => call(folder, "edit_file", { path, old, new: "z" });
  await fails(edit("x = 1"), /more than once \(line 1, 3\)/);
  await fails(edit("aa"), /more than once/);
  await fails(edit("  if(y) {"), /From line 2 the file has:\n\tif \(y\) \{/);
  await fails(edit("absent"), /not in the file/);
  await fails(edit(""), /is empty/);
  await fails(edit("a", "latin"), /not UTF-8/);
  assert.equal(folder.read("f"), text);
});

Deno.test("parallel edits of one file all land", async () => {
  const marks = Array.from({ length: 20 }, (_, n) => `<${n}>`);
  using folder = tempFolder({ f: marks.join("") });
  await Promise.all(marks.map((old) => call(folder, "edit_file", { path: "f", old, new: "." })));
  assert.equal(folder.read("f"), ".".repeat(20));
});

Deno.test("delete_file is high risk, and removes a link rather than its target", async () => {
  using outside = tempFolder({ kept: "" });
  using folder = tempFolder({ "full/a": "", file: "" });
  shell(folder.path, `ln -s ${outside.path} out; ln -s full in; ln -s nowhere dangling; mkdir empty`);
  await assert.rejects(call(folder, "delete_file", { path: "out/kept" }), { name: "DeniedError" });
  for (const path of ["out/", "in", "dangling", "empty", "file"]) await call(folder, "delete_file", { path });
  await fails(call(folder, "delete_file", { path: "full" }), /not empty/);
  await fails(call(folder, "delete_file", { path: "." }), /workspace itself/);
  assert.equal(await call(folder, "list_files", {}), "full/\n");
  assert.ok(outside.has("kept") && folder.has("full/a"));
  assert.deepEqual(fileTools.filter((tool) => tool.highRisk?.({})).map(({ name }) => name), ["delete_file"]);
});
