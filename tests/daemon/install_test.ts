/** launchctl and systemctl are scripts here, first on PATH, so that no real service manager is ever asked. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseDotenv } from "../../src/config/dotenv.ts";
import { launchdPlist, launchOf, ownCommand, systemdUnit } from "../../src/daemon/service_files.ts";
import { DIST, installation, LAUNCHER } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { slow, testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const KEY = "sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789";
const ODD = `a b&<c> 100%h $HOME é`;

function withManagers(options, script = "") {
  const site = installation(options);
  for (const name of ["launchctl", "systemctl"]) {
    site.user.write(`bin/${name}`, `#!/bin/sh\necho "$*" >> "$HOME/calls"\n${script}`);
    Deno.chmodSync(site.user.join("bin", name), 0o755);
  }
  site.environment.PATH = `${site.user.join("bin")}:.:${site.environment.PATH}`;
  return { ...site, calls: () => site.user.read("calls").trim().split("\n") };
}

function output(command, ...args) {
  const { code, stdout, stderr } = new Deno.Command(command, { args }).outputSync();
  return { code, out: new TextDecoder().decode(stdout), err: new TextDecoder().decode(stderr) };
}

testNeeding("Python", works("python3", "--version"))("a real reader finds the plist as it was meant", () => {
  const home = `/${ODD} "q" 'r' \\`;
  using folder = tempFolder({ plist: launchdPlist(launchOf(home, [`${home}/agentcore`], { PATH: "/opt/bin", KEY })) });
  const read = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  const job = JSON.parse(output("python3", "-c", read, folder.join("plist")).out);
  assert.deepEqual(job.ProgramArguments, [`${home}/agentcore`, "daemon", "--launchd"]);
  assert.deepEqual(job.EnvironmentVariables, {
    PATH: "/opt/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    AGENTCORE_HOME: home,
  });
  assert.deepEqual([job.KeepAlive, job.ThrottleInterval], [{ SuccessfulExit: false }, 10]);
});

testNeeding("systemd-analyze", works("systemd-analyze", "--version"))("systemd accepts the unit", () => {
  using folder = tempFolder({ [`${ODD}/agentcore`]: "#!/bin/sh\n" });
  const program = folder.join(ODD, "agentcore");
  const verify = () => output("systemd-analyze", "verify", folder.join("agentcore.service"));
  folder.write("agentcore.service", systemdUnit(launchOf(`/${ODD} "q" \\`, [program, ODD], { PATH: `/${ODD}` })));
  assert.notEqual(verify().code, 0, "it must notice a program that cannot be run");
  Deno.chmodSync(program, 0o755);
  const { code, err } = verify();
  assert.equal(code, 0, err);
  assert.doesNotMatch(err, /agentcore\.service/);
  assert.match(folder.read("agentcore.service"), /" "a b&<c> 100%%h \$\$HOME é" daemon\n/);
  assert.throws(() => launchOf("/a\nExecStartPre=/bin/true", [program], {}), /control character/);
});

Deno.test("the service is started as this process was: compiled, bundled or from source", () => {
  const commandOf = (main, standalone = false) =>
    ownCommand({ standalone, execPath: Deno.execPath(), mainModule: pathToFileURL(main).href });
  assert.deepEqual(commandOf("/gone/main.js", true), [Deno.execPath()]);
  assert.deepEqual(commandOf(join(DIST, "main.js")), [join(DIST, "agentcore")]);
  const [program, ...args] = commandOf(join(import.meta.dirname, "../../main.ts"));
  assert.match(
    new TextDecoder().decode(new Deno.Command(program, { args: [...args, "--version"], cwd: "/" }).outputSync().stdout),
    /^\d+\.\d+/,
  );
});

slow()(
  "install loads a unit with no secret in it and stores the shell's keys when told to; uninstall removes it",
  async () => {
    const dotenv = "# mine\r\nBRAVE_API_KEY=older-key-0123456789";
    const secret = `a "b" \\n $c #d\nsecond line`;
    using site = withManagers({
      home: { ".env": dotenv, "projects.yaml": "projects: [{ name: shop, path: /shop, secrets: [SHOP] }]" },
      env: {
        ANTHROPIC_API_KEY: KEY,
        BRAVE_API_KEY: "newer-key-0123456789",
        SHOP: secret,
        OTHER_TOKEN: "not-ours-0123",
      },
    });
    const unit = ".config/systemd/user/agentcore.service";

    const printed = await site.run("daemon", "install", "--manager", "systemd", "--print", "--yes");
    assert.match(
      printed.err,
      /differ on BRAVE_API_KEY[^]*only in this shell.*: ANTHROPIC_API_KEY, OLLAMA_HOST, SHOP\./,
    );
    assert.deepEqual([site.home.read(".env"), site.user.has(unit), site.user.has("calls")], [dotenv, false, false]);

    const installed = await site.json("daemon", "install", "--manager", "systemd", "--store-keys");
    assert.equal(site.user.read(unit), printed.out);
    assert.ok(printed.out.includes(`PATH=${site.user.join("bin")}:/`) && printed.out.includes(LAUNCHER));
    assert.ok(![printed.out, printed.err, installed.err].join().includes(KEY));
    const stored = parseDotenv(site.home.read(".env"), ".env");
    assert.deepEqual([...stored.keys()], ["BRAVE_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_HOST", "SHOP"]);
    assert.equal(stored.get("SHOP").value, secret);
    assert.ok(site.home.read(".env").startsWith(dotenv));
    assert.equal(Deno.statSync(site.home.join(".env")).mode & 0o777, 0o600);

    site.home.write("config.yaml", "broken: [");
    assert.equal((await site.json("daemon", "uninstall")).removed, site.user.join(unit));
    assert.ok(!site.user.has(unit));
    assert.deepEqual(site.calls().map((call) => call.split(" ")[1]), ["daemon-reload", "enable", "restart", "disable"]);
  },
);

slow()("install waits for launchd to let go of the old job, and leaves no file if it is refused", async () => {
  const slow = `case $1 in bootout) exit 3;; bootstrap) [ -e "$HOME/once" ] || { : > "$HOME/once"; exit 5; };; esac`;
  using site = withManagers({}, slow);
  using refusing = withManagers({}, "echo 'Could not find domain' >&2; exit 125");
  const [loaded, refused] = await Promise.all(
    [site, refusing].map(({ run }) => run("daemon", "install", "--manager", "launchd")),
  );
  const plist = "Library/LaunchAgents/local.agentcore.daemon.plist";
  assert.deepEqual([loaded.code, site.user.has(plist), site.home.has("logs")], [0, true, true]);
  assert.deepEqual(site.calls().map((call) => call.split(" ")[0]), ["bootout", "enable", "bootstrap", "bootstrap"]);
  assert.deepEqual([refused.code, refusing.user.has(plist)], [1, false]);
  assert.match(refused.err, /Could not find domain/);
});

slow()("whoever must stop or start the daemon is told how", async () => {
  using site = withManagers();
  const errorOf = async (...args) => (await site.run(...args)).err;
  await using daemon = await startDaemon(site);
  const kill = new RegExp(`Stop it first.*kill ${daemon.child.pid}`);
  assert.match(await errorOf("daemon", "install", "--manager", "systemd"), kill);
  assert.match(await errorOf("restore", "backup.tar.gz"), kill);
  await daemon.stop();

  await site.run("daemon", "install", "--manager", "systemd");
  assert.match((await site.run("daemon", "status")).out, /To start it: agentcore daemon install/);
  await using _ = await startDaemon(site);
  assert.match(await errorOf("restore", "backup.tar.gz"), /agentcore daemon uninstall.*daemon install/);
});
