import { dirname, join } from "node:path";

/** A temporary folder holding `files`. Declare it with `using`, and it is removed afterwards. */
export function tempFolder(files = {}) {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "agentcore-test-" }));
  const folder = {
    path,
    join: (...parts) => join(path, ...parts),
    read: (name) => Deno.readTextFileSync(join(path, name)),
    write(name, content) {
      Deno.mkdirSync(dirname(join(path, name)), { recursive: true });
      Deno.writeFileSync(join(path, name), typeof content === "string" ? new TextEncoder().encode(content) : content);
    },
    has(name) {
      try {
        return Boolean(Deno.lstatSync(join(path, name)));
      } catch {
        return false;
      }
    },
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
  };
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return folder;
}
