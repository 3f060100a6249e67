import assert from "node:assert/strict";
import * as fc from "fast-check";
import { namesIn, prefixOf, serverPartOf, toolName } from "../../../src/tools/mcp/names.ts";

Deno.test("any servers and tools get distinct names that every provider accepts", () => {
  const word = fc.oneof(fc.stringMatching(/^[ab._/]{1,4}$/), fc.string({ minLength: 1, maxLength: 128, size: "max" }));
  const words = fc.uniqueArray(word, { maxLength: 8 });
  fc.assert(
    fc.property(words, words, (servers, tools) => {
      const named = servers.flatMap((server) => tools.map((tool) => [server, toolName(server, tool, tools)]));
      assert.equal(new Set(named.map(([, name]) => name)).size, named.length);
      for (const [server, name] of named) {
        assert.match(name, /^[\w-]{1,64}$/);
        assert.equal(`${serverPartOf(name)}__`, prefixOf(server));
        assert.deepEqual(namesIn(`tool: ${name},`, server), [name]);
      }
    }),
    { seed: 7 },
  );
});

Deno.test("an ordinary name stays readable", () => {
  assert.equal(toolName("my_files", "read-text.file", []), "my_files__read-text_file");
});
