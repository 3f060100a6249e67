/** The built dashboard in a real Chromium, which AGENTCORE_TEST_CHROMIUM names if it is not on PATH. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { hasBubblewrap, testNeeding, works } from "./needs.ts";

const CHROMIUM = Deno.env.get("AGENTCORE_TEST_CHROMIUM") ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => Deno.env.get("PATH").split(":").map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
const hasChromium = Boolean(CHROMIUM) && works(CHROMIUM, "--version");

const FLAGS = [
  // Chromium calls home when it starts.
  ...["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  // Even headless, it would draw its own toolbar as web pages, and start a software GPU.
  "--disable-features=InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
  ...["--disable-gpu", "--disable-software-rasterizer"],
];

/** A folder for the screenshots. Without it none are taken. */
const SCREENSHOTS = Deno.env.get("AGENTCORE_TEST_SCREENSHOTS");

export const testInBrowser = testNeeding("Chromium", hasChromium);
export const testInBrowserWithShell = testNeeding("Chromium and bubblewrap", hasChromium && hasBubblewrap());

/**
 * A blank tab. Declare it with `await using`. Closing it fails the test if the page asked anything of another
 * address than `url`, broke its Content-Security-Policy, opened a dialog or threw.
 */
export async function openBrowser(url) {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    args: FLAGS,
  });
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  const [requests, faults] = [[], []];
  page.context().on("request", (request) => requests.push(request.url()));
  page.on("websocket", (socket) => requests.push(socket.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  await page.exposeFunction("reportFault", (fault) => faults.push(fault));
  await page.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportFault(event.violatedDirective + " blocked " + event.blockedURI))`);

  return {
    page,
    requests,
    button: (name) => page.getByRole("button", { name, exact: true }),
    /** Waits until the open run has this status. */
    status: (status) => page.getByRole("status").getByText(status).waitFor(),
    async screenshot(name) {
      for (const colorScheme of SCREENSHOTS ? ["dark", "light"] : []) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
      }
    },
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(faults, []);
      assert.deepEqual([...new Set(requests.map((request) => new URL(request).host))], [new URL(url).host]);
    },
  };
}
