import assert from "node:assert/strict";
import { editConfig } from "../../src/config/edit_config.ts";
import { CONFIG_TEMPLATE } from "../../src/config/templates.ts";
import { parseYaml } from "../../src/config/yaml.ts";
import { tempFolder } from "../support/temp.ts";

const SERVER = { command: "node", args: ["on", "1.50", "a: b # c", "two\n\nlines"], env: { A: "${A}" } };

function edit(text, ...changes) {
  using home = tempFolder({ "config.yaml": text });
  for (const change of changes) editConfig(home.path, "mcp_servers", change);
  return home.read("config.yaml");
}

const IN_BLOCKS = [
  "mcp_servers: # none yet\n\n# Money\nbudget:   { per_run: 1 }\n",
  "mcp_servers:\n    # old\n    a:\n        args:\n        - x   # why\n\n    # b: { command: off }\n# Money\nmode:   deep\n",
  "mode: deep\nmcp_servers:\n  a: { command: x,\n    args: [y] } # the end\n",
  "mcp_servers:\n  a:\n    command: |\n      x\n    cwd:\nmode: deep\n",
];
const OTHERS = ["", CONFIG_TEMPLATE, "mode: deep # why", "mcp_servers: {} # why\n", "mcp_servers: null\n"]
  .concat('# why\n{"mcp_servers": {"a": {"url": "u"}}}', "# why\n{ mode: deep }\n", "---\nmode: deep\n...\n");

Deno.test("adding and removing an entry keeps every other value and every comment", () => {
  for (const text of [...IN_BLOCKS, ...OTHERS]) {
    const before = parseYaml(text, "before").data;
    for (const changes of [[{ added: SERVER }], [{ added: SERVER }, { added: undefined }]]) {
      const edited = edit(text, ...changes);
      const { mcp_servers, ...rest } = parseYaml(edited, "after").data;
      const { mcp_servers: earlier, ...restBefore } = before ?? {};
      assert.deepEqual([{ ...mcp_servers }, rest], [{ ...earlier, ...changes.length === 1 && changes[0] }, restBefore]);
      for (const comment of text.match(/#.*/g) ?? []) assert.ok(edited.includes(comment), `${comment} in ${edited}`);
    }
  }
});

Deno.test("in the usual layout, not a character of the rest changes", () => {
  for (const text of IN_BLOCKS) assert.equal(edit(text, { added: SERVER }, { added: undefined }), text);
});

Deno.test("an edit that would change more is refused, and the file stays as it was", () => {
  const text = "mcp_servers:\n  a: &first { command: x }\n  b: *first\n";
  using home = tempFolder({ "config.yaml": text });
  assert.throws(() => editConfig(home.path, "mcp_servers", { c: SERVER, a: undefined }), /Edit the file by hand/);
  assert.equal(home.read("config.yaml"), text);
});

Deno.test("a linked file stays linked, and a new one is private", () => {
  using home = tempFolder({ "dotfiles/config.yaml": "mode: deep\n" });
  Deno.symlinkSync("dotfiles/config.yaml", home.join("config.yaml"));
  editConfig(home.path, "mcp_servers", { a: SERVER });
  assert.match(home.read("dotfiles/config.yaml"), /mcp_servers/);
  using fresh = tempFolder();
  editConfig(fresh.path, "mcp_servers", { a: SERVER });
  assert.equal(Deno.statSync(fresh.join("config.yaml")).mode & 0o777, 0o600);
});
