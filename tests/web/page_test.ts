import assert from "node:assert/strict";
import { call, eventually, write } from "../support/agentcore.ts";
import { openBrowser, testInBrowser } from "../support/browser.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { serve } from "../support/web.ts";

const TOKEN = "the-owner-s-token-for-this-test";
const MARKUP = `<img src="/planted" onerror="alert(1)"><a href="/planted">link</a><script>alert(2)</script>`;

const sum = (id, needs = []) => ({ id, tool: "calculate", args: { expression: "1 + 1" }, needs });

slow(testInBrowser)("the dashboard", async (t) => {
  let work = () => MARKUP;
  const audit = JSON.stringify({ verdict: "pass", findings: [MARKUP] });
  const heal = JSON.stringify({ args: { path: "data.txt" } });
  await using model = fakeAnthropic(byPurpose({ work: (request) => work(request), audit, heal }));
  using shared = tempFolder();
  const projects = ["north", "south"].map((name) => (
    { name, path: shared.path, triggers: ["sales report"], commands: { report: "true" } }
  ));
  using site = await inProcess({
    servers: [model],
    env: { AGENTCORE_API_TOKEN: TOKEN },
    files: { "data.txt": "The data." },
    home: { "projects.yaml": JSON.stringify({ projects }) },
  });
  const launch = (options) => startDaemon({ ...site, start: site.launch }, options);
  await using daemon = await launch();
  await using browser = await openBrowser(daemon.url);
  const { page, button, status, screenshot, requests } = browser;
  await using later = new AsyncDisposableStack();

  async function open(nodes, { goal = "A test", budget } = {}) {
    const response = await fetch(`${daemon.url}/api/goals`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
      body: JSON.stringify({ plan: { goal, nodes }, budget, workspace: site.workspace.path }),
    });
    const { id, error } = await response.json();
    assert.ok(id, error);
    await page.goto(`${daemon.url}/#run=${id}`);
    await page.getByText(id).first().waitFor();
    return id;
  }

  await t.step("asks for a token, says when it is wrong, and remembers a right one", async () => {
    await page.goto(daemon.url);
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText("The token is wrong").waitFor();
    await screenshot("sign-in");
    await page.getByLabel("Token").fill(TOKEN);
    await page.keyboard.press("Enter");
    await page.getByLabel("Goal").waitFor();
    await page.reload();
    await page.getByText("None yet.").waitFor();
  });

  await t.step("keeps a goal that is refused, and explains a run that is not there", async () => {
    await page.getByLabel("Goal").fill("Do it");
    await page.getByLabel("Project").fill("nowhere");
    await page.getByLabel("Goal").press("Control+Enter");
    await page.getByRole("alert").getByText("nowhere").waitFor();
    assert.equal(await page.getByLabel("Goal").inputValue(), "Do it");
    await page.goto(`${daemon.url}/#run=zzzz`);
    await page.getByRole("main").getByRole("alert").getByText("zzzz").waitFor();
    await page.reload();
  });

  await t.step("shows markup from users and models as text, and spells out hidden characters on a card", async () => {
    async function isText(place) {
      await place.getByText(MARKUP).first().waitFor();
      assert.equal(await page.locator("img, body script, [href='/planted']").count(), 0);
    }
    await open([
      write("save", "<img src=planted>.txt", `${MARKUP}\u202e`, { risk: "high" }),
      { id: "say", prompt: MARKUP, tools: [], needs: ["save"] },
    ], { goal: MARKUP });
    await isText(page.getByRole("heading", { level: 1 }));
    await isText(page.getByRole("navigation", { name: "Runs" }));
    await button("Approve all").click();
    await page.locator(".card").getByText(`${MARKUP}\\u{202e}`).waitFor();
    await button("Allow").click();
    await status("done");
    for (const place of [".answer", ".outcome dd"]) await isText(page.locator(place));
    await page.getByText("Show the changes").click();
    await isText(page.getByLabel("Diff"));
    await page.getByText("Back to the run").click();
    await button("say, done").click();
    await isText(page.locator(".inspector .long"));
    for (const name of ["Activity", "Live output"]) {
      await page.getByRole("tab", { name }).click();
      await isText(page.getByRole("tabpanel"));
    }
    assert.deepEqual(requests.filter((url) => url.includes("planted")), []);
  });

  await t.step("rewinds with another prompt, and with a tool in its place", async () => {
    work = (request) => lastText(request).includes("Say hello") ? "Hello." : "The old prompt came.";
    await page.getByText("Rewind to here").click();
    await page.getByRole("textbox", { name: "Prompt", exact: true }).fill("Say hello");
    await button("Rewind and run").click();
    await page.locator(".answer").getByText("Hello.").waitFor();

    await button("say, done").click();
    await page.getByText("Rewind to here").click();
    await page.getByLabel("Run it as").selectOption("tool");
    await page.getByRole("textbox", { name: "Tool", exact: true }).fill("calculate");
    await page.getByLabel("Name of another argument").fill("expression");
    await page.keyboard.press("Enter");
    await page.getByRole("textbox", { name: "expression", exact: true }).fill("6 * 7");
    await button("Rewind and run").click();
    // The fork has a tool that the first plan did not, so it asks again.
    await button("Approve all").click();
    await page.locator(".answer").getByText("42").waitFor();
  });

  await t.step("keeps a card open after a bad edit, and cancels and resumes", async () => {
    await open([{ ...sum("risky"), risk: "high" }]);
    await button("Approve all").click();
    await status("waiting");
    await button("Cancel").click();
    await status("cancelled");
    await button("Resume").click();
    await button("Edit arguments").click();
    await button("Remove expression").click();
    await button("Allow as edited").click();
    await page.locator(".card").getByRole("alert").getByText("expression").waitFor();
    await button("Drop the edits").click();
    await button("Allow").click();
    await status("done");
  });

  await t.step("runs a direct task in a named folder", async () => {
    const turns = [call("write_file", { path: "note.txt", content: "hi" }), "Noted."];
    work = () => turns.shift();
    await page.getByLabel("Goal").fill("Leave a note");
    await page.getByLabel("Project").clear();
    await page.getByLabel("Folder").fill(site.workspace.path);
    await page.getByLabel("Mode").selectOption("direct");
    await button("Make a plan").click();
    await button("Approve all").click();
    await button("Always here").click();
    await page.locator(".answer").getByText("Noted.").waitFor();
    assert.equal(site.workspace.read("note.txt"), "hi");
  });

  await t.step("takes a new total for a run that has reached its budget", async () => {
    work = () => "Affordable.";
    await open([{ id: "say", prompt: "Say it", tools: [] }], { budget: 0.0001 });
    await button("Approve all").click();
    await page.getByLabel("New budget in USD").fill("1.5");
    await screenshot("budget");
    await button("Resume").click();
    await page.locator(".answer").getByText("Affordable.").waitFor();
  });

  await t.step("shows why a node failed", async () => {
    await open([sum("fine"), { id: "read", tool: "read_file", args: { path: "absent.txt" } }]);
    await button("Approve all").click();
    await status("failed");
    await page.getByLabel("Node read").getByRole("alert").getByText("absent.txt").waitFor();
    await screenshot("failed");
  });

  await t.step("declines a plan", async () => {
    await open([write("never", "never.txt", "no")]);
    await button("Decline").click();
    await status("cancelled");
    assert.equal(site.workspace.has("never.txt"), false);
  });

  await t.step("answers every other kind of card, for a run that a terminal owns", async () => {
    /** Starts a run as a terminal would, and presses `label` on its card, which must say `text`. */
    async function answer(name, start, text, label) {
      let id;
      const ended = start({ attended: true, onStart: (view) => id = view.id });
      await page.goto(`${daemon.url}/#run=${await eventually(() => id)}`);
      await page.locator(".card").getByText(text).waitFor();
      await screenshot(name);
      await button(label).click();
      return await ended;
    }
    const attend = (request, flags) => (watch) => site.start(request, { audit: false, ...flags }, watch);

    const chosen = await answer("project", attend("sales report", { dryRun: true }), "Which project", "south");
    assert.equal(chosen.project, "south");

    const misspelt = [{ id: "read", tool: "read_file", args: { path: "dat.txt" } }];
    assert.match((await answer("fix", attend(misspelt), "path: data.txt", "Run it")).answer, /The data/);

    work = () => "Thought about.";
    const risky = [{ id: "muse", prompt: "Think it over", tools: [], risk: "high" }];
    assert.equal((await answer("prompt", attend(risky), "Think it over", "Go ahead")).answer, "Thought about.");

    const [asked, stop] = [Promise.withResolvers(), new AbortController()];
    await using web = serve(({ method }) => method === "GET" ? new Response("A page.") : (stop.abort(), asked.promise));
    const fetching = (args) => [{ id: "get", tool: "http_fetch", args: { url: web.url, ...args } }];
    assert.match((await answer("host", attend(fetching()), web.host, "Allow")).answer, /A page/);

    const consent = { allow: ["http_fetch"], allowHost: [web.host] };
    const cut = await attend(fetching({ method: "POST" }), consent)({ attended: false, signal: stop.signal });
    asked.resolve(new Response("Too late."));
    const settled = await answer("unknown-outcome", (watch) => site.resume(cut, {}, watch), "cut short", "It is done");
    assert.deepEqual([settled.status, web.requests.map(({ method }) => method)], ["done", ["GET", "POST"]]);
  });

  await t.step("draws 200 nodes in a window 800 pixels wide", async () => {
    await page.setViewportSize({ width: 800, height: 820 });
    await open(Array.from({ length: 200 }, (_, n) => sum(`n${n}`, n > 0 ? [`n${Math.floor((n - 1) / 3)}`] : [])));
    await screenshot("narrow");
    await button("Approve all").click();
    await status("done");
    assert.equal(await page.getByRole("button", { name: /^n\d+, done$/ }).count(), 200);
    await button("n199, done").press("Enter");
    await page.locator(":focus").getByLabel("Node n199").waitFor();
    const overflows = "['html', 'main', '.sidebar'].map((name) => document.querySelector(name))" +
      ".filter((box) => box.scrollWidth > box.clientWidth).length";
    assert.equal(await page.evaluate(overflows), 0);
    await page.setViewportSize({ width: 1360, height: 820 });
    await screenshot("large");
  });

  await t.step("goes on from its last entry when the daemon comes back", async () => {
    const id = await open([sum("first"), sum("second", ["first"])]);
    await status("planned");
    await daemon.stop();
    await page.getByText("Connection lost").waitFor();
    const seen = (await site.run("logs", id, "--json")).out.match(/"seq"/g).length;
    assert.equal((await site.json("approve", id)).status, "done");
    later.use(await launch({ args: ["--port", String(daemon.port)] }));

    await status("done");
    assert.match(requests.findLast((url) => url.startsWith("ws:")), new RegExp(`after=${seen}&`));
    await page.getByRole("tab", { name: "Activity" }).click();
    assert.deepEqual((await page.getByRole("log").innerText()).match(/● plan|✓ \w+/g), [
      "● plan",
      "✓ first",
      "✓ second",
    ]);
    assert.equal(await page.getByText("Connection lost").count(), 0);
  });

  await t.step("signs out for good", async () => {
    await button("Sign out").click();
    await page.getByLabel("Token").waitFor();
    await page.reload();
    await page.getByLabel("Token").waitFor();
  });
});
