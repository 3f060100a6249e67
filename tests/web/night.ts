/** A home after a night's work: one card, one question and three failures, under more than a page of finished runs. */
import { HOUR_MS } from "../../src/base/time.ts";
import { actingAs, addUser } from "../../src/users/users.ts";
import { readPlan, startRun } from "../../src/lifecycle/start.ts";
import { call, write } from "../support/agentcore.ts";
import { read, SUM } from "../support/jobs.ts";

export const NIGHT_FILES = {
  "sales.csv": "region,total\nEMEA,2250\nAMER,3126\nAPAC,1480\n",
  "draft.csv": "old\n",
  "notes.md": "# Notes\n\nPrices rise in March.\nThe supplier is late.\n",
};

export const lastEvening = () => Date.now() - 10 * HOUR_MS;

/** What the worker model says during the night. */
export function nightWork({ messages }) {
  const asked = messages.map(({ text }) => text).join("\n");
  if (asked.includes("invoice") && messages.length === 1) {
    return call("ask_user", { question: "Which currency should the invoice use?", options: ["Euros", "Dollars"] });
  }
  if (asked.includes("invoice")) return `The invoice is in ${messages.at(-1).text}.`;
  return "AMER leads with 3,126, well ahead of EMEA. Nothing else has moved.";
}

export async function runPlan(site, goal, nodes, flags) {
  const plan = await readPlan(site.service, JSON.stringify({ goal, nodes }), "plan");
  return site.start(undefined, { plan, ...flags });
}

/** `site` is from `withJobs`, with its clock at `lastEvening()`. Returns the runs that tests open. */
export async function spendNight(site) {
  const cwd = site.workspace.path;
  const later = (minutes) => site.setClock(site.clock.now() + minutes * 60_000);
  function run(...plan) {
    later(3);
    return runPlan(site, ...plan);
  }
  const comment = { id: "comment", prompt: "What stands out? {{sales}}", tools: [] };
  const job = (goal, nodes, options) =>
    site.add(undefined, { ...options, run: { plan: { goal, nodes, network: [] } } });
  const whole = (node) => ({ needs: [], checks: [], ...node });

  const card = await run("Clear out the old exports", [{
    id: "tidy",
    tool: "delete_file",
    args: { path: "sales.csv" },
  }]);
  const question = await site.start("Draft the invoice for December", { mode: "direct" });
  await run("Total the Zürich ledger", [read("ledger", "ledger.csv")]);
  await run("Check the backup's manifest", [read("manifest", "backup/manifest.json")]);
  const budget = await run("Summarise the quarter", [read("sales", "sales.csv"), comment], { budget: 0.0001 });

  await job(
    "Report what stands out in the sales",
    [read("sales", "sales.csv"), { ...comment, needs: ["sales"] }].map(whole),
    {
      name: "sales-digest",
      when: "every 2h",
      notify: "failure",
    },
  );
  await job("Check the totals", SUM.map(whole), { name: "totals", when: "every 20m", notify: "failure" });
  await site.add(undefined, { name: "bins", when: "0 19 * * 2", reminder: "Put the bins out" });
  await site.propose(undefined, { name: "rent", when: "0 9 1 * *", reminder: "Pay the rent" });
  for (let slot = 0; slot < 27; slot++) await site.tickAt(later(20));

  addUser(site.service, { id: "guest", role: "sudo", platforms: {} });
  const guest = actingAs(site.service, site.service.userOf("guest"));
  await startRun(guest, { cwd, yes: true, plan: { goal: "Work out the tip", nodes: SUM.map(whole), network: [] } }, {});
  const report = await run("Write the weekly report and update the notes", [
    read("sales", "sales.csv"),
    comment,
    write("report", "report.md", "# Weekly report\n\n{{comment}}\n"),
    write("notes", "notes.md", "# Notes\n\nPrices rise in April.\nThe supplier is late.\n"),
  ], { verify: true });
  return { card, question, budget, report };
}
