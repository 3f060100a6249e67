// The build puts this at the top of start.js. It gives the URL of each chunk that is loaded lazily. An upgrade
// deletes the chunks of a run that is under way. So a copy of them all is held open, and is unpacked if that happens.
const beside = (name) => new URL(name, import.meta.url);
const requested = new Map([["start.js", import.meta.url]]);
const copy = Deno.build.standalone ? undefined : Deno.openSync(beside("chunks.json"));
let restored;

globalThis[Symbol.for("agentcore.chunk")] = (name) =>
  requested.getOrInsertComputed(name, () => {
    if (copy && !restored && !isInstalled()) restored = restore();
    return (restored?.get(name) ?? beside(name)).href;
  });

/** Whether the files are still those of the build that is running. */
function isInstalled() {
  try {
    return Deno.statSync(beside("chunks.json")).ino === copy.statSync().ino;
  } catch {
    return false;
  }
}

/** Returns where each chunk is now. One that is loaded already keeps its URL, or it would be loaded a second time. */
function restore() {
  const bytes = new Uint8Array(copy.statSync().size);
  for (let at = 0, count; (count = copy.readSync(bytes.subarray(at)));) at += count;
  const chunks = JSON.parse(new TextDecoder().decode(bytes));
  const loaded = new Set(requested.keys());
  for (const name of loaded) for (const imported of chunks[name]?.imports ?? []) loaded.add(imported);

  const folder = Deno.makeTempDirSync({ prefix: "agentcore-" });
  addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
  const missing = Object.keys(chunks).filter((name) => !loaded.has(name));
  const urls = new Map(missing.map((name) => [name, new URL(`file://${folder}/${name}`)]));
  for (const [name, url] of urls) {
    const relink = (text, imported) => loaded.has(imported) ? JSON.stringify(beside(imported)) : text;
    Deno.writeTextFileSync(url, chunks[name].code.replace(/"\.\/([\w.-]+\.js)"/g, relink));
  }
  return urls;
}
