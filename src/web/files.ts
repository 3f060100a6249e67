/** The dashboard's static files. They hold no data, so they are served without a token. */

const FILES = new Map([
  ["/", { name: "index.html", type: "text/html" }],
  ["/assets/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
  ["/assets/main.css", { name: "main.css", type: "text/css" }],
  ["/assets/main.js", { name: "main.js", type: "text/javascript" }],
]);

/** The page can reach only the daemon, cannot be framed, and cannot turn a string into markup or code. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

let assets: Record<string, string> | undefined;

/** The file at `path`, or undefined when the dashboard has none there. */
export async function dashboardFile(path: string): Promise<Response | undefined> {
  const file = FILES.get(path);
  if (!file) return undefined;
  // Imported lazily, which gives it a chunk of its own for the build to replace.
  assets ??= await (await import("./assets.ts")).loadAssets();
  return new Response(assets[file.name], {
    headers: {
      "content-type": `${file.type}; charset=utf-8`,
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "referrer-policy": "same-origin",
      "cache-control": "no-cache",
    },
  });
}
