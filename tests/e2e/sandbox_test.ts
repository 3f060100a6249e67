/** The sandbox's own tests import it from source. These go through the product, so they hold for a compiled binary. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { files, setCanaries, WORD } from "../sandbox/canaries.ts";
import { dockerHost, sandboxSettings, testOn } from "../sandbox/fixture.ts";
import { installation, shell } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const NODES = {
  shell,
  typescript: (id, code) => ({ id, tool: "run_code", args: { language: "typescript", code } }),
};
const GREETINGS = {
  shell: "echo $NPM_CONFIG_REGISTRY",
  typescript: "console.log(Deno.env.get('NPM_CONFIG_REGISTRY'))",
};

for (const [backend, test] of Object.entries(testOn)) {
  for (const language of backend === "deno" ? ["typescript"] : ["typescript", "shell"]) {
    slow(test)(`${backend}: no attempt in ${language} gets out of a run`, async () => {
      const sandbox = sandboxSettings(backend, { passthrough_env: ["NPM_CONFIG_REGISTRY"] });
      using root = tempFolder({ ...files(), "work/deep/data/config.yaml": JSON.stringify({ sandbox }) });
      await using canaries = setCanaries(root, language);
      // With no deno on PATH, a compiled binary runs TypeScript in a Worker of its own.
      const deno = backend === "deno" ? [dirname(Deno.execPath())] : [];
      using site = installation({
        env: {
          ...canaries.env,
          ...backend === "docker" && { DOCKER_HOST: dockerHost },
          CANARY: WORD,
          HOME: root.join("user"),
          AGENTCORE_HOME: root.join("work/deep/data"),
          PATH: [root.join("user/.tool/bin"), ...deno, "/usr/bin", "/bin"].join(":"),
        },
      });
      const codes = [GREETINGS[language], ...Object.values(canaries.attempts)];
      const plan = site.plan(codes.map((code, index) => NODES[language](`n${index}`, code)));

      const { out, err } = await site.run("run", "--plan", plan, "--workspace", root.join("work"), "--yes", "--events");

      const ended = out.split("\n").slice(0, -1).map((line) => JSON.parse(line))
        .filter(({ type }) => type === "tool.finished");
      assert.equal(ended.length, codes.length, err);
      assert.equal(ended.find(({ node }) => node === "n0").output, `${canaries.env.NPM_CONFIG_REGISTRY}\n`);
      assert.ok(!canaries.gotThrough(JSON.stringify(ended)), out);
    });
  }
}
