// Starts a TypeScript program. Deno does not check the imports that it can see from its entry module against the
// permissions, so the program is loaded by a name that Deno cannot see beforehand.
import { createRequire } from "node:module";

const beside = (name) => new URL(name, import.meta.url).href;
const proxyPort = Number(Deno.env.get("AGENTCORE_PROXY_PORT"));
if (proxyPort) {
  const direct = fetch;
  globalThis.fetch = async (input, init) => {
    const request = new Request(input, init);
    if (!/^https?:/.test(request.url)) return direct(request);
    const { fetchThrough } = await import(beside("proxied_fetch.js"));
    return fetchThrough(proxyPort, request);
  };
}

// Models often write Node's older style.
globalThis.require = createRequire(beside("code/__main__.ts"));
await import(beside("code/__main__.ts"));
