/** A home with a night's worth of runs: done, unchecked, failed and waiting, in three folders. Its model is scripted. */
import { call, installation, PASS, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";

const PRICES = `export function total(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}
`;
const FAIL = JSON.stringify({ verdict: "fail", findings: ["The summary gives no figure for March."] });
const usage = { input: 6000, output: 200 };

/** For each task, the worker's turns. */
const TURNS = {
  "Count the quantity in the cart's total": [
    { text: "I will look at how the total is made.", ...call("read_file", { path: "cart.js" }) },
    call("edit_file", {
      path: "cart.js",
      old: "  let sum = 0;\n  for (const item of items) sum += item.price;\n  return sum;",
      new: "  let sum = 0;\n  for (const item of items) sum += item.price * item.quantity;\n  return sum;",
    }),
    { text: "`total` now multiplies each price by its **quantity**." },
  ],
  "Summarise the quarter": [{ text: "Sales rose." }],
  "Archive last year's invoices": [
    call("ask_user", {
      question: "Two invoices of December are still unpaid. What shall I do with them?",
      options: ["Archive them with the rest of last year", "Leave them in the inbox until they are paid"],
    }),
    { text: "The unpaid invoices stay in the inbox." },
  ],
};

export function nightModel() {
  return fakeAnthropic(({ schema, messages }) => {
    const said = messages.map(({ text }) => text).join("\n");
    const task = Object.keys(TURNS).find((task) => said.includes(task));
    if (schema) return { text: task === "Summarise the quarter" ? FAIL : PASS, usage };
    const turn = messages.filter(({ role }) => role === "assistant").length;
    return { ...TURNS[task][turn] ?? TURNS[task].at(-1), usage };
  });
}

export function nightInstallation(model, files = {}) {
  return installation({
    servers: [model],
    files: {
      "shop/cart.js": PRICES,
      "site/.gitignore": "dist/\n*.log\n",
      "site/index.html": "<h1>Opening hours</h1>\n<p>9 to 5</p>\n",
      "accounts/sales.csv": "month,amount\n",
      ...files,
    },
  });
}

export async function workThroughTheNight(it) {
  const run = (folder, ...args) => it.run("run", "--yes", "--workspace", folder, ...args);
  const site = it.plan([
    { id: "hours", tool: "edit_file", args: { path: "index.html", old: "9 to 5", new: "8 to 6" } },
    write("news", "news.html", "<p>We open earlier.</p>\n"),
    write("bundle", "dist/site.js", "// built\n"),
    write("log", "build.log", "ok\n"),
  ], { goal: "Publish the new opening hours" });
  await run("site", "--plan", site);
  await Promise.all([run("accounts", "Summarise the quarter"), run("shop", "1250 * 1.19")]);
  await run("accounts", "Archive last year's invoices");
}
