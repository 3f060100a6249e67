// The build puts this at the top of start.js. It imports each chunk that is loaded lazily. An upgrade deletes
// the chunks of a process that is running. So a copy of them all is held open, and each is unpacked when it is needed.
const beside = (name) => new URL(name, import.meta.url);
const copy = Deno.build.standalone ? undefined : Deno.openSync(beside("chunks.json"));
/** A chunk keeps its URL, or it would be loaded a second time. */
const urls = new Map([["start.js", import.meta.url]]);
const loads = new Map();

globalThis[Symbol.for("agentcore.import")] = (name) => loads.getOrInsertComputed(name, load);

async function load(name) {
  if (!copy || isInstalled()) {
    try {
      return await import(urls.getOrInsert(name, beside(name).href));
    } catch (error) {
      // An upgrade that is under way has removed only some of the files.
      if (!copy || error.code !== "ERR_MODULE_NOT_FOUND") throw error;
      urls.delete(name);
    }
  }
  unpack(name);
  return await import(urls.get(name));
}

/** Whether the files are still those of the build that is running. */
function isInstalled() {
  try {
    return Deno.statSync(beside("chunks.json")).ino === copy.statSync().ino;
  } catch {
    return false;
  }
}

/** Writes out the chunk, and those of its imports that have not been loaded. */
function unpack(wanted) {
  const chunks = readCopy();
  for (const [name] of urls) {
    for (const imported of chunks[name].imports) urls.getOrInsert(imported, beside(imported).href);
  }
  if (urls.has(wanted)) return;

  const folder = Deno.makeTempDirSync({ prefix: "agentcore-" });
  // The system may have cleared it away by the time that a daemon ends.
  addEventListener(
    "unload",
    () => process.getBuiltinModule("node:fs").rmSync(folder, { recursive: true, force: true }),
  );
  const missing = new Set([wanted]);
  for (const name of missing) {
    urls.set(name, `file://${folder}/${name}`);
    for (const imported of chunks[name].imports) if (!urls.has(imported)) missing.add(imported);
  }
  const relink = (text, imported) => urls.has(imported) ? JSON.stringify(urls.get(imported)) : text;
  for (const name of missing) {
    Deno.writeTextFileSync(`${folder}/${name}`, chunks[name].code.replace(/"\.\/([\w.-]+\.js)"/g, relink));
  }
}

function readCopy() {
  const bytes = new Uint8Array(copy.statSync().size);
  copy.seekSync(0, Deno.SeekMode.Start);
  for (let at = 0, count; (count = copy.readSync(bytes.subarray(at)));) at += count;
  return JSON.parse(new TextDecoder().decode(bytes));
}
