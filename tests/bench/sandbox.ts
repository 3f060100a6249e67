/** What a sandbox adds to a command: deno run -A --no-check tests/bench/sandbox.ts [BACKEND...] */
import { createEgress } from "../../sandbox/egress/allowlist.ts";
import { openFixture } from "../sandbox/fixture.ts";

const ROUNDS = 40;
const egress = createEgress({ hosts: [], privateHosts: [] });
const FLOOR = ["--unshare-all", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]
  .concat(["bin", "lib", "lib64"].flatMap((name) => ["--symlink", `usr/${name}`, `/${name}`]), "bash", "-c", "true");

for (const backend of Deno.args.length ? Deno.args : ["bubblewrap", "deno"]) {
  const started = performance.now();
  await using box = await openFixture(backend, { "work/.git/config": "" });
  console.log(`${backend}: probe and open ${(performance.now() - started).toFixed(0)} ms`);
  const first = performance.now();
  await (backend === "deno" ? box.typescript("1") : box.shell("true"));
  console.log(`  first command, with no warm-up: ${(performance.now() - first).toFixed(0)} ms`);
  if (["bubblewrap", "docker"].includes(backend)) {
    const { stdout } = await box.shell(
      "awk '/^(VmHWM|RssAnon)/ { printf \" %s %.1f MiB\", $1, $2 / 1024 }' /proc/1/status",
    );
    console.log(`  the runner's memory:${stdout}`);
  }
  const cases = {
    ...(backend === "bubblewrap" && { "bare bwrap": () => new Deno.Command("bwrap", { args: FLOOR }).output() }),
    ...(backend !== "deno" && {
      "shell, no network": () => box.shell("true"),
      "shell, with the proxy": () => box.shell("true", { egress }),
      "shell, with a secret": () => box.shell("true", { env: { TOKEN: "1" } }),
    }),
    "TypeScript, with the proxy": () => box.typescript("1", { egress }),
  };
  for (const [name, run] of Object.entries(cases)) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const start = performance.now();
      await run();
      times.push(performance.now() - start);
    }
    console.log(`  ${name}: median ${times.sort((a, b) => a - b)[ROUNDS / 2].toFixed(1)} ms`);
  }
}
