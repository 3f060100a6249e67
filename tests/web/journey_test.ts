import assert from "node:assert/strict";
import { eventually, installation, PASS, shell, write } from "../support/agentcore.ts";
import { openBrowser, testInBrowserWithShell } from "../support/browser.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";

const TOKEN = "the-owner-s-token-for-this-test";
const COMMENT = "AMER leads with 3126, well ahead of EMEA.";
const PLAN = JSON.stringify({
  nodes: [
    shell("total", "sort -t, -k2 -nr sales.csv | tee totals.csv", { checks: [{ file: "totals.csv" }] }),
    { id: "comment", prompt: "In one sentence, what stands out? {{total}}", tools: [] },
    { id: "tidy", tool: "delete_file", args: { path: "sales.csv" }, needs: ["total"] },
    write("report", "report.md", "{{comment}}", { needs: ["tidy"] }),
  ],
});

slow(testInBrowserWithShell)("from a goal to approval, an edited card, completion, a rewind and an undo", async () => {
  await using model = fakeAnthropic(byPurpose({ plan: PLAN, work: COMMENT, audit: PASS }));
  using site = installation({
    servers: [model],
    env: { AGENTCORE_API_TOKEN: TOKEN },
    files: { "sales.csv": "EMEA,2250\nAMER,3126\n", "draft.csv": "old\n" },
  });
  site.home.write("projects.yaml", JSON.stringify({ projects: [{ name: "sales", path: site.workspace.path }] }));
  await using daemon = await startDaemon(site);
  await using browser = await openBrowser(daemon.url);
  const { page, button, status, screenshot } = browser;

  await page.goto(`${daemon.url}/#token=${TOKEN}`);
  await page.getByLabel("Goal").fill("Rank the regions by sales, report what stands out, and tidy up");
  assert.equal(page.url(), `${daemon.url}/`);
  await page.getByLabel("Project").fill("sales");
  await page.getByLabel("Mode").selectOption("deep");
  await button("Make a plan").click();

  await status("planned");
  await button("report, pending").waitFor();
  await eventually(async () => await page.locator(".react-flow__edge").count() === 4);
  assert.match(await page.getByLabel("Run this plan?").innerText(), /delete_file[^]*read and write[^]*Network\s+none/);
  assert.equal(site.workspace.has("totals.csv"), false);
  await screenshot("plan");
  await button("Approve all").click();

  // Approving the plan has not approved its high-risk call.
  await status("waiting");
  await page.getByLabel("tidy: Allow this high-risk call?").getByText("path: sales.csv").waitFor();
  assert.equal(site.workspace.has("sales.csv"), true);
  await page.getByRole("log", { name: "Output" }).getByText("AMER,3126").waitFor();
  await button("Edit arguments").click();
  await page.getByRole("textbox", { name: "path", exact: true }).fill("draft.csv");
  await screenshot("card");
  await button("Allow as edited").click();

  await status("done");
  assert.deepEqual([site.workspace.has("sales.csv"), site.workspace.has("draft.csv")], [true, false]);
  assert.equal(site.workspace.read("report.md"), COMMENT);
  assert.match(
    await page.getByRole("tabpanel", { name: "Result" }).innerText(),
    /Verdict\s+pass \(by anthropic[^]*Cost\s+\$0\.\d+ \(estimated\), 4 model calls[^]*- draft\.csv\n\+ report\.md\n\+ totals\.csv/,
  );
  await button("tidy, done").getByText("draft.csv").waitFor();
  await screenshot("done");
  await page.getByText("Show the changes").click();
  await page.getByText(`+${COMMENT}`).waitFor();
  await page.getByText("Back to the run").click();
  await page.getByRole("tab", { name: "Tokens" }).click();
  const users = await page.locator("tbody td:first-child").allInnerTexts();
  assert.deepEqual(users.sort(), ["audit stage", "classify stage", "comment", "plan stage"]);

  await button("report, done").press("Enter");
  await page.getByText("Rewind to here").click();
  await page.getByRole("textbox", { name: "path", exact: true }).fill("summary.md");
  await screenshot("rewind");
  const sent = page.waitForRequest(/rewind$/);
  await button("Rewind and run").click();
  assert.deepEqual((await sent).postDataJSON(), { args: { path: "summary.md" }, force: false });

  const forks = page.getByRole("navigation", { name: "Forks" });
  await forks.getByRole("link", { name: "Fork 1 at report done" }).waitFor();
  await status("done");
  assert.deepEqual([site.workspace.has("report.md"), site.workspace.read("summary.md")], [false, COMMENT]);
  const title = await page.getByRole("heading", { level: 1 }).innerText();
  assert.equal(title, "Rank the regions by sales, report what stands out, and tidy up");
  await screenshot("fork");

  site.workspace.write("summary.md", "My own words");
  await button("Undo").click();
  await page.getByRole("alert").getByText("summary.md").waitFor();
  assert.equal(site.workspace.read("summary.md"), "My own words");
  await button("Undo, and overwrite my changes").click();
  await button("Undo the undo").waitFor();
  assert.equal(site.workspace.has("summary.md"), false);

  await forks.getByRole("link", { name: "Original" }).click();
  await page.getByRole("tabpanel", { name: "Result" }).getByText("+ report.md").waitFor();
});
