/** A job tells only what is new, and waits out a site that is down. */
import assert from "node:assert/strict";
import { NO_MODEL } from "../../src/models/router.ts";
import { viewJob } from "../../src/schedule/commands.ts";
import { describeTroubles } from "../../src/schedule/describe_job.ts";
import { isOutage } from "../../src/schedule/outage.ts";
import { PASS, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { COMPARE, fakePage, hurried, read, whatIsNew, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, lastText, requestsFor } from "../support/service.ts";

const planOf = (nodes, network) => JSON.stringify({ goal: "Tell the news", network, nodes });

for (const notify of ["always", "change"]) {
  Deno.test(`a job that notifies on "${notify}" compares with the last page, and is silent about a footer`, async () => {
    const plan = planOf([read("page", "page.txt"), COMPARE]);
    await using claude = fakeAnthropic(byPurpose({ plan, work: whatIsNew, audit: PASS }));
    using site = await withJobs({ servers: [claude] });
    await site.add("tell me what is new", { notify });
    assert.match(lastText(requestsFor(claude, "plan")[0]), /\{\{previous\.ID\}\}[^]*\[SILENT\]/);
    for (const page of ["#A #B", "#C #A #B", "#C #A #B", "#C #A #B footer", "#D #C #A #B"]) {
      site.workspace.write("page.txt", page);
      await site.fire();
    }
    assert.deepEqual(site.notices(), ["#A, #B", "#C", "#D"].map((news) => `**job**\n\nNew: ${news}`));
  });
}

Deno.test("{{previous.NODE}} must name a node", async () => {
  using site = await withJobs();
  await assert.rejects(site.add([read("page", "a"), write("w", "b", "{{previous.pgae}}")]), /names no node.*"page"/);
});

Deno.test("a file that a node changes is a change, even when the job run that saw it failed", async () => {
  let isDown = false;
  await using claude = fakeAnthropic(byPurpose({ work: () => isDown ? { status: 401 } : "Told." }));
  using site = await withJobs({ servers: [claude] });
  const save = write("save", "stock.txt", "stock: 0");
  await site.add([save, { id: "tell", prompt: "Read stock.txt", needs: ["save"] }], {
    notify: "change",
    run: { audit: false },
  });
  const changedAfter = async (text) => (site.workspace.write("stock.txt", text), (await site.fire()).changed);
  assert.deepEqual([await changedAfter("x"), await changedAfter("stock: 0")], [true, false]);
  assert.equal(await changedAfter("stock: 5"), true);
  isDown = true;
  await changedAfter("stock: 7");
  isDown = false;
  assert.equal((await site.fire()).changed, true);
});

slow()("a site that is down costs one notice and no model call, and the job backs off and recovers", async () => {
  await using page = fakePage("#A");
  const plan = planOf([{ id: "page", tool: "http_fetch", args: { url: page.url } }, COMPARE], [page.host]);
  await using claude = fakeAnthropic(byPurpose({ plan, work: whatIsNew, audit: PASS }));
  using site = await withJobs({ servers: [claude], sleep: hurried });
  await site.add("watch it", { notify: "change", run: { allowHost: [page.host] } });
  await site.fire();
  const calls = claude.requests.length;

  page.text = undefined;
  const outcomes = [];
  for (let hour = 0; hour < 8; hour++) outcomes.push((await site.fire()).outcome);
  assert.deepEqual(outcomes, ["run", "run", "run", "run", "run", "skipped", "run", "skipped"]);
  const job = viewJob(site.service, "job");
  assert.deepEqual([job.status, claude.requests.length], ["active", calls]);
  assert.match(describeTroubles(job)[0], /down since Mon 2027-01-04 08:00/);

  page.text = "#A";
  for (let hour = 0; hour < 4; hour++) await site.fire();
  const [, down, ...rest] = site.notices();
  assert.match(down, /seems to be down[^]*503/);
  assert.deepEqual(rest, ["**job** works again.\n\nThere is nothing new."]);
});

slow()("a model whose server is stopped never pauses a job", async () => {
  const claude = fakeAnthropic(byPurpose({ work: "Hello." }));
  using site = await withJobs({ servers: [claude], sleep: hurried });
  await site.add([{ id: "say", prompt: "Say hello", tools: [] }], { run: { audit: false } });
  await claude[Symbol.asyncDispose]();
  for (let hour = 0; hour < 4; hour++) await site.fire();
  assert.equal(viewJob(site.service, "job").status, "active");
  assert.match(site.notices().join("|"), /^[^|]*seems to be down[^|]*Cannot reach[^|]*$/);
});

for (const recovers of [true, false]) {
  Deno.test(`a job for one moment is resumed after an outage, and ${recovers ? "ends" : "gives up"}`, async () => {
    await using page = fakePage(undefined);
    using site = await withJobs({ sleep: hurried });
    const fetch = { id: "page", tool: "http_fetch", args: { url: page.url }, needs: ["note"] };
    await site.add([write("note", "note.txt", "{{now}}"), fetch], { when: "in 1h", run: { allowHost: [page.host] } });
    const { run } = await site.fire();
    site.workspace.write("note.txt", "written once");
    await site.fire();
    assert.deepEqual([viewJob(site.service, "job").status, site.notices().length], ["active", 1]);

    if (recovers) page.text = "#A";
    await site.tickAt("2027-01-05T08:00Z");
    await site.tickAt("2027-01-06T08:00Z");
    assert.deepEqual(site.history("job").map((row) => [row.run, row.status]), [[run, recovers ? "done" : "failed"]]);
    assert.deepEqual([viewJob(site.service, "job").status, site.notices().length], ["finished", 2]);
    assert.match(site.notices()[1], recovers ? /works again[^]*#A/ : /failed\.[^]*503/);
    assert.equal(site.workspace.read("note.txt"), "written once");
  });
}

Deno.test("an outage is told from a failure that needs a person", () => {
  const outages = [
    "Cannot fetch http://a.test/: the connection was refused",
    "Cannot fetch http://a.test/: it took more than 30 seconds",
    "Cannot find the host a.test. Check its spelling and the network.",
    "http://a.test/ answered 522",
    NO_MODEL,
    "The reply of ollama/qwen broke off (unexpected end of file). Try again later, or choose another model.",
    "ollama/qwen sent nothing for 300 seconds. Try again later, or choose another model.",
    "curl: (7) Failed to connect to a.test port 443: Couldn't connect to server",
    "curl: (22) The requested URL returned error: 503",
    "urllib.error.HTTPError: HTTP Error 502: Bad Gateway",
    "requests.exceptions.HTTPError: 500 Server Error: for url",
  ];
  const others = ["http://a.test/ answered 404 Not Found", "KeyError: 'price'", "CONNECT tunnel failed, response 403"];
  assert.deepEqual([...outages, ...others].filter(isOutage), outages);
});
