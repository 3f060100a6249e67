/**
 * Runs each page's commands in order, as they are written, with a scripted model. Left to the parser are those that
 * need a terminal, a service manager or the internet, and the evals, which are long.
 */
import assert from "node:assert/strict";
import { call, installation, PASS } from "../support/agentcore.ts";
import { fakeOllama, freeUrl } from "../support/fake_models.ts";
import { hasBubblewrap, slow, testNeeding, works } from "../support/needs.ts";
import { byPurpose, lastText } from "../support/service.ts";
import { blocksIn, commandsIn, inShell, read } from "./manual.ts";

const test = testNeeding(
  "bubblewrap, Python, curl and OpenSSL",
  hasBubblewrap() && works("python3", "-V") && works("curl", "-V") && works("openssl", "version"),
);

const CANNOT_RUN = /^agentcore$|daemon install|--done|--continue k3f|^deno |^tests\//;
const TOTAL = 'run "total the amounts in sales.csv by region and write totals.csv"';
const yamlOf = (page) => blocksIn(read(`docs/${page}`), "yaml")[0];
const planOf = (...nodes) => JSON.stringify({ goal: "An example", nodes });

const FILES = {
  "sales.csv": read("docs/examples/sales.csv"),
  "total.py": 'print("region,total\\nAMER,1\\nAPAC,2\\nEMEA,3")',
  "old.txt": "",
  "build.log": "error: no such file",
  "plan.yaml": yamlOf("plans.md"),
  "ask.yaml": yamlOf("agents.md"),
  "make.yaml": yamlOf("created-tools.md"),
  "summary.yaml": yamlOf("plans.md").replace("id: comment", "id: summary").replace(/ +checks:[^]*?(?=^ {2}- id)/m, ""),
  "cleanup.yaml": planOf({ id: "cleanup", tool: "delete_file", args: { path: "sales.csv" } }),
};

const SCRIPT = byPurpose({
  audit: PASS,
  match: (request) =>
    JSON.stringify({
      project: "sales",
      command: lastText(request).includes("EMEA") ? "report" : "",
      params: { region: "EMEA" },
    }),
  plan: planOf({ id: "scrape", tool: "read_file", args: { path: "sales.csv" } }),
  work(request) {
    const text = lastText(request);
    if (text.endsWith("write totals.csv")) return call("write_file", { path: "totals.csv", content: "EMEA,2250\n" });
    if (text.endsWith("ask me which figures")) return call("ask_user", { question: "Which figures?" });
    return "All is well.";
  },
});

const PARKED = "agentcore run --plan cleanup.yaml --yes || [ $? = 3 ]";

/** `prints` is in the page's output. `edits` give a command what the page takes for granted. */
const PAGES = {
  "../README.md": { only: /^agentcore/, prints: /\+EMEA,2250[^]*Undone/ },
  "agents.md": {
    edits: [[/^agentcore agent run .*/, "echo hello | agentcore agent run my-agent --yes"]],
    prints: /hello \(message 1\)[^]*What is new\? \(message 2\)[^]*Removed my-agent/,
  },
  "api.md": { prints: /"answer":"42"/ },
  "budgets.md": { prints: /Total[^]*day,usd/ },
  "created-tools.md": { prints: /count_words\(text\) \(created\)[^]*Removed count_words/ },
  "delegation.md": { prints: /✓ tester[^]*✓ summary/ },
  "first-task.md": { prints: /\+EMEA,2250[^]*Undone/ },
  "memory.md": {
    edits: [["z2jtups9sc", "$(agentcore memory list | head -c 10)"]],
    prints: /31 March[^]*in place of.*\nNo memory matches[^]*Forgot 1/,
  },
  "plans.md": { prints: /audit pass[^]*planned/ },
  "projects.md": { home: { "projects.yaml": yamlOf("projects.md") }, prints: /(report for EMEA\n[^]*){2}All is well/ },
  "runs.md": {
    edits: [
      [/^(?=agentcore approve last$)/, "agentcore run --plan plan.yaml --dry-run; "],
      [/^(?=agentcore approve last cleanup)/, `${PARKED}; `],
      [/^(?=agentcore approve last --answer)/, 'agentcore run "ask me which figures" || [ $? = 3 ]; '],
      [/^(?=agentcore rewind last summary)/, "agentcore run --plan summary.yaml --yes; "],
    ],
    prints: /Deleted old\.txt[^]*Skipped by the user[^]*total: kept[^]*total\.py --net[^]*(replay matches[^]*){2}/,
  },
  // Its other example is in recipes_test.ts.
  "schedules.md": { only: /scraper|--remind/, prints: /Added scraper/ },
  "tui.md": {
    edits: [[/^(?=agentcore chat --local)/, "echo hello | "]],
    prints: /goes on from 1 task([^]*All is well){2}/,
  },
  "undo.md": {
    edits: [[/^(?=agentcore diff last$)/, `agentcore ${TOTAL} --yes; `]],
    prints: /Undone[^]*are back[^]*Undone/,
  },
  "users.md": { prints: /Added guest[^]*no longer work/ },
  "webhooks.md": { prints: /"answer":"42"/ },
};

for (const [page, { only = /./, edits = [], home, prints }] of Object.entries(PAGES)) {
  const testPage = page === "../README.md" ? test : slow(test);
  testPage(`the commands of ${page.replace("../", "")} do what it says`, async () => {
    await using model = fakeOllama(SCRIPT);
    using site = installation({ files: FILES, home, servers: [model] });
    site.user.write("code/sales/report.py", "import sys; print('report for', sys.argv[2])");
    const { port } = new URL(freeUrl());
    const lines = commandsIn(read(`docs/${page}`)).filter((line) => only.test(line) && !CANNOT_RUN.test(line))
      // In a terminal, a person would answer.
      .map((line) => line.replace(/^agentcore (run|schedule add) .*/, "$& --yes").replaceAll("8700", port))
      .map((line) => edits.reduce((line, [from, to]) => line.replace(from, () => to), line));
    assert.match(await inShell(site, ...lines), prints);
  });
}
