import assert from "node:assert/strict";
import { call, eventually, PASS, write } from "../support/agentcore.ts";
import { openBrowser, testInBrowser } from "../support/browser.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { lastEvening, NIGHT_FILES, nightWork, runPlan, spendNight } from "./night.ts";

const TOKEN = "the-owner-s-token-for-this-test";
const [DESKTOP, PHONE] = [{ width: 1360, height: 820 }, { width: 390, height: 780 }];

slow(testInBrowser)("the morning after a night's work", async (t) => {
  let work = nightWork;
  await using model = fakeAnthropic(byPurpose({ work: (request) => work(request), audit: PASS }));
  using site = await withJobs({
    now: lastEvening(),
    servers: [model],
    env: { AGENTCORE_API_TOKEN: TOKEN },
    files: NIGHT_FILES,
  });
  const night = await spendNight(site);
  site.setClock(Date.now());
  await using daemon = await startDaemon({ ...site, start: site.launch });
  await using browser = await openBrowser(daemon.url);
  const { page, button, status, screenshot } = browser;
  page.setDefaultTimeout(15_000);
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));

  const open = ({ id }) => page.goto(`${daemon.url}/#run=${id}`);
  const panel = (name) => page.getByRole("region", { name });
  const tasksIn = (name) => panel(name).locator(".task").allInnerTexts();
  const listed = (tasks) =>
    eventually(async () => String(await tasksIn("What ran")) === String(tasks), `${tasks} are listed`);
  const field = (name) => page.getByRole("textbox", { name, exact: true });

  /** Takes pictures at both widths. On a phone nothing is wider than the screen, and `first` shows with no scrolling. */
  async function look(name, first) {
    await screenshot(name);
    await page.setViewportSize(PHONE);
    await page.evaluate("scrollTo(0, 0)");
    await screenshot(`${name}-phone`);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.width);
    assert.ok((await first.boundingBox()).y < PHONE.height / 2, `${name} begins too far down`);
    await page.setViewportSize(DESKTOP);
  }

  await t.step("the home page shows what waits, what failed, what comes next and what it cost", async () => {
    await page.goto(`${daemon.url}/#token=${TOKEN}`);
    await panel("Waiting for you").getByText("Allow this high-risk call?").waitFor();
    assert.deepEqual(await tasksIn("Waiting for you"), [
      "Draft the invoice for December",
      "Clear out the old exports",
      "A new job: rent",
    ]);
    await panel("Failed").getByText("Enter a new budget and press Resume").waitFor();
    assert.equal((await tasksIn("Failed")).length, 3);
    await panel("Scheduled next").getByText("Reminder: Put the bins out").waitFor();
    await panel("Spending").getByText("sales-digest").waitFor();
    await panel("What ran").getByText("unchecked").first().waitFor();
    assert.doesNotMatch(await page.getByRole("main").innerText(), /--|agentcore \w/);
    await look("home", panel("Waiting for you"));

    await page.setViewportSize(PHONE);
    await page.mouse.move(200, 400);
    await page.mouse.wheel(0, 900);
    await eventually(() => page.evaluate("scrollY > 0"));
    await screenshot("home-scrolled-phone");
    await button("New run").click();
    await page.getByLabel("Goal").fill("Half a thought");
    await page.setViewportSize(DESKTOP);
  });

  await t.step("filters and search reach past the first page, and outlive a look at a run", async () => {
    await page.getByLabel("Search").fill("ZÜRICH");
    await listed(["Total the Zürich ledger"]);
    await panel("What ran").getByRole("link").click();
    await status("failed");
    await page.goBack();
    await listed(["Total the Zürich ledger"]);
    await button("Clear the filters").click();
    await field("User").fill("guest");
    await listed(["Work out the tip"]);
    await button("Clear the filters").click();
    await page.getByLabel("Status").selectOption("Open");
    await listed(["Draft the invoice for December", "Clear out the old exports"]);
    await panel("Scheduled next").getByRole("link", { name: "sales-digest" }).click();
    await eventually(async () =>
      String([...new Set(await tasksIn("What ran"))]) === "Report what stands out in the sales"
    );
    await panel("What ran").getByRole("link").first().click();
    await page.getByRole("link", { name: "job sales-digest", exact: true }).waitFor();
    assert.match(await page.locator(".title").innerText(), /started .*\d:\d\d.* ended .*\d:\d\d[^]*user \w+/);
  });

  await t.step("a job is read before it is approved, and a double click pauses it once", async () => {
    await page.getByRole("link", { name: "Home" }).click();
    await button("Review rent").click();
    await page.locator(".card").getByText("Cost: nothing").waitFor();
    await look("proposal", panel("Waiting for you"));
    await button("Approve the job").click();
    posts.length = 0;
    await button("Pause: rent").dblclick({ delay: 150 });
    await button("Resume: rent").click({ trial: true });
    assert.deepEqual(posts, ["pause"]);
  });

  await t.step("an edit outlives another node, another page and a reload, and Enter adds nothing to it", async () => {
    const nodes = [write("copy", "copy.csv", "a\n"), {
      id: "tidy",
      tool: "delete_file",
      args: { path: "sales.csv" },
      needs: ["copy"],
    }];
    await open(await runPlan(site, "Copy the figures and tidy up", nodes));
    await button("Edit arguments").click();
    await field("path").fill("draft.csv");
    await field("path").press("Enter");
    await button("copy, done").click();
    await page.getByRole("link", { name: "Home" }).click();
    await page.goBack();
    await page.reload();
    assert.equal(await field("path").inputValue(), "draft.csv");
    assert.equal(await page.getByLabel("Goal").inputValue(), "Half a thought");
    await page.locator(".card").getByText("path: draft.csv").waitFor();
    await look("edited", page.locator(".card"));
    await button("Allow as edited").click();
    await status("done");
    assert.deepEqual([site.workspace.has("sales.csv"), site.workspace.has("draft.csv")], [true, false]);
  });

  await t.step("a rewind starts from what was approved", async () => {
    await button("tidy, done").click();
    await page.getByText("Rewind to here").click();
    assert.equal(await field("path").inputValue(), "draft.csv");
    await button("Rewind and run").click();
    await status("waiting");
    await page.locator(".card").getByText("path: draft.csv").waitFor();
  });

  await t.step("a double click and a held key are each one action", async () => {
    await open(
      await site.start([
        write("first", "first.txt", "1"),
        write("second", "second.txt", "2", { risk: "high", needs: ["first"] }),
      ]),
    );
    await status("waiting");
    posts.length = 0;
    await button("Cancel").dblclick({ delay: 150 });
    await button("Undo").dblclick({ delay: 150 });
    await button("Undo the undo").click({ trial: true });
    assert.deepEqual([posts, site.workspace.has("first.txt")], [["cancel", "undo"], false]);

    await button("Undo the undo").focus();
    await page.keyboard.down("Enter");
    await button("Undo").click({ trial: true });
    await button("Undo").focus();
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await button("Undo").click({ trial: true });
    assert.deepEqual([posts, site.workspace.has("first.txt")], [["cancel", "undo", "undo"], true]);
  });

  await t.step("the diff fills the page, and one file is undone and brought back", async () => {
    await open(night.report);
    await page.getByText("Show the changes").waitFor();
    await look("result", page.getByRole("tabpanel", { name: "Result" }));
    await page.getByText("Show the changes").click();
    await page.getByText("+Prices rise in April.").waitFor();
    const { width, height } = await page.getByLabel("Diff").boundingBox();
    assert.ok(width > 0.75 * DESKTOP.width && height > 0.8 * DESKTOP.height);
    await look("changes", page.getByLabel("Changed files"));
    await button("+ report.md").click();
    await page.getByText("+Prices rise in April.").waitFor({ state: "detached" });
    await button("Undo notes.md").click();
    await button("Bring back notes.md").waitFor();
    assert.deepEqual([site.workspace.read("notes.md"), site.workspace.has("report.md")], [
      NIGHT_FILES["notes.md"],
      true,
    ]);
    await button("Bring back notes.md").click();
    await button("Undo notes.md").click({ trial: true });

    site.workspace.write("report.md", "Mine");
    await button("Undo report.md").click();
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /--force/);
    await button("Undo, and overwrite my changes").click();
    await button("Bring back report.md").waitFor();
    assert.deepEqual([site.workspace.has("report.md"), site.workspace.read("notes.md").includes("April")], [
      false,
      true,
    ]);
  });

  await t.step("a question is answered in words, and the run is followed up", async () => {
    await open(night.question);
    await field("Your answer").fill("francs\n");
    await look("question", page.locator(".card"));
    await button("Answer").click();
    await page.locator(".answer").getByText("The invoice is in francs.").waitFor();
    work = ({ messages }) => JSON.stringify(messages).includes("francs") ? "Still francs." : "I know nothing.";
    await field("Follow-up").fill("And January?");
    await button("Follow up").click();
    await button("Approve all").click();
    await page.locator(".answer").getByText("Still francs.").waitFor();
    await page.getByRole("link", { name: `follows ${night.question.id}` }).waitFor();
    await page.locator(".title").getByText(site.workspace.path).waitFor();
  });

  await t.step("a permission, a limit and a job are answered, for runs that a terminal owns", async () => {
    async function answer(name, turns, flags, text, label) {
      work = () => turns.shift() ?? "Finished.";
      let id;
      const watch = { attended: true, onStart: (view) => id = view.id };
      const ended = site.start(`A task with a ${name} card`, { mode: "direct", audit: false, ...flags }, watch);
      await page.goto(`${daemon.url}/#`);
      await eventually(() => id);
      await page.reload();
      await panel("Waiting for you").getByText(`A task with a ${name} card`).click();
      await page.locator(".card").getByText(text).waitFor();
      assert.doesNotMatch(await page.locator(".card").innerText(), /--\w/);
      await look(name, page.locator(".card"));
      await button(label).click();
      assert.equal((await ended).status, "done");
      await page.locator(".title").getByText("unchecked").waitFor();
    }
    const asks = call("request_permission", { reason: "To read the rates", hosts: ["rates.example"] });
    await answer("permission", [asks], {}, "Network: rates.example", "Refuse");
    const sum = call("calculate", { expression: "1 + 1" });
    await answer("limit", [sum, "Half is done."], { maxSteps: 1 }, "Stopped after 1 step.", "Go on");
    const adds = call("schedule", { action: "add", name: "plants", when: "0 8 * * *", reminder: "Water the plants" });
    await answer("job", [adds], { chat: { id: "chat", earlier: [] } }, "Reminder: Water the plants", "Add it");
  });

  await t.step("a run that stopped at a limit takes a new one", async () => {
    const turns = [call("calculate", { expression: "1 + 1" }), "Half is done."];
    work = () => turns.shift() ?? "Finished.";
    await open(
      await site.start("Count a lot", {
        mode: "direct",
        model: "anthropic/claude-haiku-5-5",
        audit: false,
        maxSteps: 1,
      }),
    );
    await page.getByLabel("New limit of steps").fill("5");
    await look("stopped", page.getByRole("tabpanel", { name: "Result" }));
    await button("Resume").click();
    await page.locator(".answer").getByText("Finished.").waitFor();
  });

  await t.step("the API's page is linked, and fits a phone", async () => {
    await page.getByRole("link", { name: "API docs" }).click();
    await page.getByRole("heading", { name: "agentcore API" }).waitFor();
    await look("docs", page.getByRole("heading", { level: 1 }));
  });
});
