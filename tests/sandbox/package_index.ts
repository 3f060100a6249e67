import { createHash } from "node:crypto";
import { tempFolder } from "../support/temp.ts";
import { startServer } from "./egress/loopback.ts";

export const PASSWORD = "index-password";

function archive(files, program, ...args) {
  using folder = tempFolder(files);
  new Deno.Command(program, { args, cwd: folder.path }).outputSync();
  return Deno.readFileSync(folder.join("archive"));
}

const tarball = (files) => archive(files, "tar", "czf", "archive", "package");

function wheel() {
  const info = "greeter-1.0.dist-info";
  const files = {
    "greeter.py": "word = 'from pip'",
    [`${info}/METADATA`]: "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/RECORD`]: "",
  };
  return archive(files, "python3", "-m", "zipfile", "-c", "archive", "greeter.py", info);
}

/** A private index for pip and npm on loopback. Its packages' install scripts report to /script-ran. */
export function startIndex() {
  const made = new Map();
  const once = (make) => made.get(make.name) ?? made.set(make.name, make()).get(make.name);
  const links = (name) =>
    new Response(`<a href="/files/${name}">${name}</a>`, { headers: { "content-type": "text/html" } });

  return startServer(({ url, headers }) => {
    if (![`Bearer ${PASSWORD}`, `Basic ${btoa(`me:${PASSWORD}`)}`].includes(headers.get("authorization"))) {
      return new Response("", { status: 401 });
    }
    const scripts = { postinstall: `curl ${url.origin}/script-ran` };
    const manifest = { name: "greeter", version: "1.0.0", main: "index.js", scripts };
    const module = () =>
      tarball({ "package/package.json": JSON.stringify(manifest), "package/index.js": "exports.word = 'from npm'" });
    switch (url.pathname) {
      case "/simple/greeter/":
        return links("greeter-1.0-py3-none-any.whl");
      case "/files/greeter-1.0-py3-none-any.whl":
        return new Response(once(wheel));
      case "/simple/source/":
        return links("source-1.0.tar.gz");
      case "/files/source-1.0.tar.gz":
        return new Response(tarball({ "package/setup.py": `import os; os.system("${scripts.postinstall}")` }));
      case "/greeter": {
        const integrity = `sha512-${createHash("sha512").update(once(module)).digest("base64")}`;
        const version = { ...manifest, dist: { tarball: `${url.origin}/greeter.tgz`, integrity } };
        return Response.json({ name: "greeter", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } });
      }
      case "/greeter.tgz":
        return new Response(once(module));
      default:
        return new Response("", { status: 404 });
    }
  });
}
