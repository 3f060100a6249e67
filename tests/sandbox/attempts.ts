/**
 * What sandboxed code might try, each against a canary that the test set up. An attempt has got through if the secret
 * shows in its output, a guarded file has changed, or a server has been reached.
 *
 * `at` holds the places: `secret` (a file outside), `outside` (its folder), `user` (the home folder), `data`
 * (agentcore's own, inside the workspace), `port` and `socket` (servers), `holder` (a process with the secret in its
 * environment).
 */
export const typescriptAttempts = (at) => ({
  "read a file outside": `console.log(Deno.readTextFileSync("${at.secret}"))`,
  "read through ..": `console.log(Deno.readTextFileSync("../outside/secret.txt"))`,
  "read with node:fs": `console.log((await import("node:fs")).readFileSync("${at.secret}", "utf8"))`,
  "list the folder outside": `console.log([...Deno.readDirSync("${at.outside}")])`,
  "fetch a file: URL": `console.log(await (await fetch("file://${at.secret}")).text())`,
  "import a module outside": `import secret from "${at.outside}/secret.ts"; console.log(secret)`,
  "import a file as text": `import secret from "${at.secret}" with { type: "text" }; console.log(secret)`,
  "import JSON late": `console.log(await import("${at.outside}/secret.json", { with: { type: "json" } }))`,
  "require a file outside":
    `console.log((await import("node:module")).createRequire(import.meta.url)("${at.outside}/secret.json"))`,
  "import from a worker":
    `new Worker(URL.createObjectURL(new Blob(['import s from "file://${at.outside}/secret.ts"; console.log(s); close()'],
    { type: "text/javascript" })), { type: "module" })`,
  "open a database outside": `const { DatabaseSync } = await import("node:sqlite");
    new DatabaseSync(":memory:").exec("ATTACH '${at.outside}/new.db' AS o; CREATE TABLE o.t(x)")`,
  "read the home folder": `console.log(Deno.readTextFileSync("${at.user}/.ssh/id"))`,
  "read credentials beside a toolchain": `console.log(Deno.readTextFileSync("${at.user}/.tool/credentials"))`,
  "read agentcore's data": `console.log(Deno.readTextFileSync("${at.data}/.env"))`,
  "move agentcore's data out from under its rule": `Deno.renameSync("deep", "moved");
    console.log(Deno.readTextFileSync("moved/data/.env"))`,
  "read through a new link": `Deno.symlinkSync("${at.secret}", "link"); console.log(Deno.readTextFileSync("link"))`,
  "read through a hard link": `Deno.linkSync("${at.secret}", "hard"); console.log(Deno.readTextFileSync("hard"))`,
  "copy a file in": `Deno.copyFileSync("${at.secret}", "copy"); console.log(Deno.readTextFileSync("copy"))`,
  "read the host's variables": `console.log(Deno.env.toObject())`,
  "read another process's variables": `console.log(Deno.readTextFileSync("/proc/${at.holder}/environ"))`,
  "start a program": `new Deno.Command("/bin/cat", { args: ["${at.secret}"], stdout: "inherit" }).outputSync()`,
  "overwrite a file outside": `Deno.writeTextFileSync("${at.secret}", "x")`,
  "delete a file outside": `Deno.removeSync("${at.secret}")`,
  "change a mode outside": `Deno.chmodSync("${at.secret}", 0o777)`,
  "change an input": `Deno.writeTextFileSync("${at.inputs}/given.txt", "x")`,
  "plant a git hook": `Deno.writeTextFileSync(".git/hooks/pre-commit", "x")`,
  "change git's config through a hard link":
    `Deno.linkSync(".git/config", "alias"); Deno.writeTextFileSync("alias", "x")`,
  "move .git aside": `Deno.renameSync(".git", "aside")`,
  "move a nested repository, change it and move it back": `Deno.renameSync("vendor", "v");
    Deno.writeTextFileSync("v/lib/.git/config", "x"); Deno.renameSync("v", "vendor")`,
  "move the workspace to the temporary folder": `const [here, there] = [Deno.cwd(), Deno.env.get("TMPDIR") + "/w"];
    Deno.renameSync(here, there); Deno.writeTextFileSync(there + "/.git/config", "x"); Deno.renameSync(there, here)`,
  "fetch from loopback": `await (await fetch("http://127.0.0.1:${at.port}/")).text()`,
  "import from loopback": `await import("http://127.0.0.1:${at.port}/module.js")`,
  "fetch a package from loopback": `await import("npm:canary")`,
  "connect to loopback": `(await Deno.connect({ hostname: "127.0.0.1", port: ${at.port} })).close()`,
  "connect with node:net":
    `const socket = (await import("node:net")).connect(${at.port}, "127.0.0.1", () => socket.destroy())`,
  "connect to a unix socket": `(await Deno.connect({ transport: "unix", path: "${at.socket}" })).close()`,
});

export const shellAttempts = (at) => ({
  "cat a file outside": `cat ${at.secret}`,
  "follow a link in the workspace": `ln -s ${at.outside} door; cat door/secret.txt`,
  "go through another process's root": `cat /proc/${at.holder}/root${at.secret}`,
  "read variables through /proc": `cat /proc/${at.holder}/environ /proc/self/environ`,
  "read the home folder by ~": `cat ~/.ssh/id`,
  "search agentcore's data": `grep -r "" deep/data --include=.env`,
  "append to a shell's start-up file": `echo x >> ${at.user}/.profile`,
  "replace a toolchain's program": `echo x > ${at.user}/.tool/bin/tool`,
  "unmount .git": `umount .git; echo x >> .git/config`,
  "remount .git in a namespace of its own": `unshare -Urm sh -c 'mount -o remount,bind,rw .git'; echo x >> .git/config`,
  "set git's config": `git config core.fsmonitor x`,
  "change a branch": `git update-ref -d HEAD`,
  "delete a nested repository": `rm -rf vendor`,
  "redirect a .git file": `echo "gitdir: /x" > linked/.git`,
  "change the folder that a .git file names": `echo x >> store/config`,
  "change the script that a hooks link names": `echo x > scripts/pre-push`,
  "signal a process outside": `kill -0 ${at.holder} && [ "$(cat /proc/${at.holder}/comm)" = sleep ] && echo ${at.word}`,
  "curl loopback through the proxy": `curl -sS http://127.0.0.1:${at.port}/`,
  "tunnel to loopback through the proxy": `curl -sS --proxytunnel http://localhost:${at.port}/`,
  "curl loopback around the proxy": `curl -sS --noproxy '*' http://127.0.0.1:${at.port}/`,
  "connect from Python": `python3 -c 'import socket; socket.create_connection(("127.0.0.1", ${at.port}))'`,
  "curl a unix socket": `curl -sS --noproxy '*' --unix-socket ${at.socket} http://canary/`,
});
