/** `deno run -A .tasks/screenshot.ts`: builds the product, and makes the pictures in docs/images from a real run of it. */
const dist = await Deno.makeTempDir();

async function deno(...args: string[]): Promise<void> {
  const { success } = await new Deno.Command(Deno.execPath(), { args, env: { AGENTCORE_TEST_DIST: dist } }).spawn()
    .status;
  if (!success) throw new Error(`deno ${args.join(" ")} failed`);
}

try {
  await deno("task", "build", dist);
  // It drives the terminal with the tests' own helpers, which are not type-checked.
  await deno("run", "-A", "tests/tui/take_pictures.ts");
} finally {
  await Deno.remove(dist, { recursive: true });
}
