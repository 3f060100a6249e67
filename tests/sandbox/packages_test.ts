import assert from "node:assert/strict";
import { openFixture, testOn } from "./fixture.ts";
import { PASSWORD, startIndex } from "./package_index.ts";

/** A user whose own settings name the index. The workspace's settings name a dead one, and must count for nothing. */
function openWithIndex(backend, { port }) {
  const files = {
    "user/.npmrc": `registry=http://127.0.0.1:${port}/\n//127.0.0.1:${port}/:_authToken=\${INDEX_TOKEN}\n`,
    "user/.config/pip/pip.conf":
      `[global]\nindex-url = http://me:${PASSWORD}@127.0.0.1:${port}/simple\nextra-index-url =\n`,
    "work/.npmrc": `registry=http://127.0.0.1:${port}/workspace/\n`,
    "work/pip.py": "raise SystemExit('the workspace was in sight')",
  };
  // Some images name a folder of wheels, and no index.
  return openFixture(backend, files, { userEnvironment: true, hostEnv: { INDEX_TOKEN: PASSWORD, PIP_NO_INDEX: "0" } });
}

const scriptRan = (index) => index.requests.some(({ url }) => url.pathname === "/script-ran");

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: an npm package installs without its scripts, and later commands find it`, async () => {
    await using index = startIndex();
    await using box = await openWithIndex(backend, index);
    const installed = await box.install("npm", "greeter@1");
    assert.equal(installed.code, 0, installed.stderr);
    assert.equal(scriptRan(index), false);

    const code =
      `import a from "greeter"; import b from "npm:greeter"; console.log(a.word, b.word, require("greeter").word)`;
    assert.deepEqual(await box.typescript(code), { code: 0, stdout: "from npm from npm from npm\n", stderr: "" });
    const requests = index.requests.length;
    const env = { NPM_CONFIG_REGISTRY: `http://127.0.0.1:${index.port}` };
    assert.equal((await box.typescript(`await import("npm:other")`, { env })).code, 1);
    assert.equal(index.requests.length, requests);
    if (backend === "bubblewrap") {
      const { stdout } = await box.shell(
        `node -p 'require("greeter").word'; node -e 'import("greeter").then((m) => console.log(m.word))'`,
      );
      assert.equal(stdout, "from npm\nfrom npm\n");
    }
    assert.equal(box.root.has("work/node_modules"), false);
  });

  if (backend === "deno") continue;

  test(`${backend}: a wheel installs, a source package does not run, and commands never see the password`, async () => {
    await using index = startIndex();
    await using box = await openWithIndex(backend, index);
    const installed = await box.install("pip", "greeter==1.0");
    assert.equal(installed.code, 0, installed.stderr);
    assert.equal((await box.python("import greeter; print(greeter.word)")).stdout, "from pip\n");

    const greet = "-c 'import greeter; print(greeter.word)'";
    assert.equal((await box.shell(`PYTHONPATH=src python3 ${greet}`)).stdout, "from pip\n");
    await box.shell("python3 -m venv --without-pip .venv");
    const inVenv = await box.shell(`PYTHONPATH=src python ${greet}; python -c 'import sys; print(sys.prefix)'`);
    assert.equal(inVenv.stdout, `from pip\n${box.root.join("work/.venv")}\n`);
    const byPath = await box.shell(`PYTHONPATH=src .venv/bin/python ${greet}`);
    assert.match(await box.sandbox.explain(byPath.stderr), /greeter is installed.*\$PYTHONPATH/);

    assert.notEqual((await box.install("pip", "source")).code, 0);
    assert.equal(index.requests.some(({ url }) => url.pathname.endsWith(".tar.gz")), false);
    const { stdout, code } = await box.shell(
      `env; grep -rs "" ${
        box.root.join("user")
      } ${box.policy.scratch}/{home,packages} /tmp/*.*; touch ${box.policy.scratch}/packages/x`,
    );
    assert.ok(stdout.includes("from pip") && !stdout.includes(PASSWORD));
    assert.equal(code, 1);
  });
}

Deno.test("a package's name is never an option, a path or a URL", async () => {
  await using box = await openFixture("deno");
  const wrong = [
    "",
    "-r",
    "--index-url=x",
    ".",
    "../x",
    "/x",
    "a b",
    "a;b",
    "a\n",
    "x.tar.gz",
    "x.whl",
    "http://x",
    "a@git+ssh://x",
    "a@file:x",
    "user/repo",
    "a@..",
    "a@npm:b",
  ];
  for (const manager of ["pip", "npm"]) {
    for (const name of wrong) await assert.rejects(box.install(manager, name), /give a package's name/, name);
  }
  await assert.rejects(box.install("pip", "a-b[c]>=1.0,<2"), /cannot run Python/);
});
