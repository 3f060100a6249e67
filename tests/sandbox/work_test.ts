import assert from "node:assert/strict";
import { DeniedError, ToolError } from "../../src/base/errors.ts";
import { openFixture, testOn } from "./fixture.ts";

const names = (folder) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: TypeScript works on the workspace, with its own files and the workspace's modules`, async () => {
    const files = { 'my, "odd" work/in.txt': "21", 'my, "odd" work/double.ts': "export default (n: number) => n * 2" };
    await using box = await openFixture(backend, files, (root) => ({
      workspace: root.join('my, "odd" work'),
      hostEnv: { PASSED: "passed", UNPASSED: "no" },
      settings: { passthrough_env: ["PASSED", "UNSET"] },
    }));
    Deno.writeTextFileSync(`${box.policy.inputs}/late.txt`, "late");
    const code = `import { writeFileSync } from "node:fs";
      import double from "./double.ts";
      import { label } from "./lib/main.ts";
      writeFileSync("out.txt", label + double(Number(await Deno.readTextFile("in.txt"))));
      await Deno.writeTextFile(await Deno.makeTempFile(), "x");
      const { PASSED, UNPASSED, SECRET } = process.env;
      if (import.meta.main) console.log(require("fs").readFileSync("${box.policy.inputs}/late.txt", "utf8"), PASSED, UNPASSED, SECRET);
      Deno.exit(await Deno.stdin.read(new Uint8Array(1)) === null ? 3 : 4);`;
    const program = { language: "typescript", code, files: { "lib/main.ts": "export const label: string = 'n='" } };

    const result = await box.run(program, { env: { SECRET: "s" } });

    assert.deepEqual(result, { code: 3, stdout: "late passed undefined s\n", stderr: "" });
    assert.equal(Deno.readTextFileSync(`${box.policy.workspace}/out.txt`), "n=42");
    assert.equal(Deno.statSync(`${box.policy.workspace}/out.txt`).uid, Deno.uid());
    assert.deepEqual(names(box.policy.workspace), ["double.ts", "in.txt", "out.txt"]);
    assert.equal((await box.typescript("console.log(process.env.SECRET)")).stdout, "undefined\n");
    for (const name of ["../up.ts", "/abs.ts", ""]) {
      await assert.rejects(box.run({ ...program, files: { [name]: "" } }), ToolError);
    }
  });

  test(`${backend}: a read-only workspace and read_paths can be read and not written`, async () => {
    await using box = await openFixture(backend, { "work/a": "A", "shared/b": "B" }, (root) => ({
      write: false,
      settings: { read_paths: [root.join("shared"), root.join("missing")] },
    }));
    const { stdout } = await box.typescript(`for (const path of ["a", "${box.root.join("shared/b")}"]) {
      console.log(Deno.readTextFileSync(path), await Deno.writeTextFile(path, "x").then(() => "written", () => "refused"));
    }`);
    assert.equal(stdout, "A refused\nB refused\n");
  });

  if (backend === "deno") continue;

  test(`${backend}: the shell is bash, takes megabytes of script, and keeps its home and /tmp between commands`, async () => {
    await using box = await openFixture(backend);
    const script = `cat > big <<'END'\n${
      "x".repeat(3_000_000)
    }\nEND\n[[ -s big ]] && cat && cat big; echo t > $TMPDIR/t; echo h > ~/h`;
    assert.equal((await box.shell(script)).stdout.length, 3_000_001);
    assert.equal((await box.shell("cat $TMPDIR/t ~/h; ls -A")).stdout, "t\nh\nbig\n");
    if (backend !== "seatbelt") {
      assert.match((await box.shell("grep CapEff /proc/self/status")).stdout, /:\s0+\n/);
      assert.equal((await box.shell("cat /tmp/t")).stdout, "t\n");
    }
    assert.equal((await box.shell("touch /new || touch /usr/new || touch /etc/new")).code, 1);
    const results = await Promise.all([1, 2, 3, 4].map((n) => box.shell(`sleep 0.${5 - n}; echo ${n}; exit ${n}`)));
    assert.deepEqual(results.map(({ code, stdout }) => `${code} ${stdout}`), ["1 1\n", "2 2\n", "3 3\n", "4 4\n"]);
  });

  test(`${backend}: a command can make a terminal, and use a unix socket in its temporary folder`, async () => {
    await using box = await openFixture(backend);
    const result = await box.python(`import os, socket
os.chdir(os.environ["TMPDIR"])
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind("s"); server.listen(); client.connect("s")
print(os.isatty(os.openpty()[1]))`);
    assert.deepEqual(result, { code: 0, stdout: "True\n", stderr: "" });
  });

  test(`${backend}: Python works with a virtual environment, several files, a process pool and a test runner`, async () => {
    const test =
      "import unittest, shop\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(shop.price, 7)\n";
    await using box = await openFixture(backend, { "work/test_shop.py": test, "work/local.py": "tax = 1" }, (root) => {
      new Deno.Command("python3", { args: ["-m", "venv", "--without-pip", root.join("work/.venv")] }).outputSync();
      root.write(`work/.venv/lib/${names(root.join("work/.venv/lib"))[0]}/site-packages/shop.py`, "price = 7");
      return { venv: root.join("work/.venv") };
    });
    const code =
      "import local, shop, helper, multiprocessing\nmultiprocessing.Lock()\nprint(helper.add(shop.price, local.tax))";
    const result = await box.run({ language: "python", code, files: { "helper.py": "add = lambda a, b: a + b" } });
    assert.deepEqual(result, { code: 0, stdout: "8\n", stderr: "" });
    assert.match((await box.shell("python -m unittest")).stderr, /Ran 1 test.*OK/s);
    assert.equal((await box.shell("touch .venv/planted")).code, 1);
    assert.deepEqual(names(box.policy.workspace), [".venv", "local.py", "test_shop.py"]);
  });
}

testOn.bubblewrap("toolchains under the home folder work, and nothing beside them shows", async () => {
  const programs = {
    "user/.pyenv/shims/shimmed": 'exec "$(dirname "$0")/../versions/1/bin/real"',
    "user/.pyenv/versions/1/bin/real": "echo pyenv",
    "user/.nvm/versions/node/v1/bin/noded": 'cat "$(dirname "$0")/../lib/word"',
    "user/.local/share/uv/tools/t/bin/linked": "echo uv",
  };
  const files = { "user/.nvm/versions/node/v1/lib/word": "nvm\n", "user/.local/share/keys": "", "user/notes": "" };
  await using box = await openFixture("bubblewrap", files, (root) => {
    for (const [name, code] of Object.entries(programs)) {
      root.write(name, `#!/bin/sh\n${code}`);
      Deno.chmodSync(root.join(name), 0o755);
    }
    Deno.mkdirSync(root.join("user/.local/bin"));
    Deno.symlinkSync(root.join("user/.local/share/uv/tools/t/bin/linked"), root.join("user/.local/bin/linked"));
    const folders = ["", ".pyenv/shims", ".nvm/versions/node/v1/bin", ".local/bin"].map((name) =>
      root.join("user", name)
    );
    return { hostEnv: { PATH: [...folders, ".", "/tmp", Deno.env.get("PATH")].join(":") } };
  });
  const { stdout } = await box.shell(
    `shimmed; noded; linked; cd ${box.root.join("user")}; echo .[a-z]* * .local/share/*`,
  );
  assert.equal(stdout, "pyenv\nnvm\nuv\n.local .nvm .pyenv * .local/share/uv\n");
});

testOn.bubblewrap("a repository's .venv cannot open up a folder outside", async () => {
  const files = { "user/.ssh/id": "key", "work/forged/pyvenv.cfg": "" };
  for (const name of ["linked", "forged"]) {
    await using box = await openFixture("bubblewrap", files, (root) => {
      Deno.symlinkSync(root.join("user/.ssh"), root.join("work/linked"));
      root.write("work/forged/pyvenv.cfg", `home = ${root.join("user/.ssh")}\n`);
      return { venv: root.join("work", name) };
    });
    assert.equal((await box.shell(`cat ${box.root.join("user/.ssh/id")}`)).code, 1);
  }
});

Deno.test("deno: other languages are refused, and so is a workspace with a link, by its name", async () => {
  await using box = await openFixture("deno", { "work/a/b.txt": "" });
  await assert.rejects(box.shell("true"), { name: "DeniedError", message: /only TypeScript/ });
  Deno.symlinkSync(box.root.join("user"), box.root.join("work/a/door"));
  await assert.rejects(
    box.typescript("1"),
    (error) => error instanceof DeniedError && /a\/door is one/.test(error.message),
  );
});

Deno.test("deno: a repository's files can be written, in a nested one too", async () => {
  await using box = await openFixture("deno", { "work/.git/HEAD": "", "work/lib/.git/HEAD": "", "work/lib/src/a": "" });
  const result = await box.typescript(
    `for (const path of ["new", "lib/src/a", "lib/src/new"]) Deno.writeTextFileSync(path, "x")`,
  );
  assert.deepEqual(result, { code: 0, stdout: "", stderr: "" });
});
