/** Plants a secret in each kind of credential file, drives the tools and the front ends, and looks for it everywhere. */
import assert from "node:assert/strict";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { builtInTools } from "../../src/service/tools.ts";
import { call, eventually, installation, LAUNCHER, PASS, shell, testWithShell } from "../support/agentcore.ts";
import { assertNoCanary, CANARIES, CREDENTIAL_FILES, ORDINARY } from "../support/canaries.ts";
import { DOUBLE } from "../support/created.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic, fakeOpenAi } from "../support/fake_models.ts";
import { fakeTelegram } from "../support/fake_telegram.ts";
import { httpClient } from "../support/mcp/peers.ts";
import { PNG, wav } from "../support/media.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, lastText } from "../support/service.ts";
import { openTerminal, testInTerminalWithShell } from "../support/tmux.ts";
import { serve } from "../support/web.ts";

const TOKEN = "owner-token-7f3a9c1e5b";
/** These are attached, made by a command, and written over another by a command. */
const LATER = ["attached-swallow", "made-by-command", "rotated-by-command"];
const FILES = Object.keys(CREDENTIAL_FILES);
const EVERYTHING = `cat ${FILES.join(" ")}`;

const WORK = [
  { calls: FILES.map((path) => ({ name: "read_file", args: { path } })) },
  call("read_file", { path: "certs/server.pem", start_line: 2 }),
  call("search_files", { pattern: "canary|q7Zx|MIIEv" }),
  call("list_files", {}),
  call("shell", { command: "grep -r -e canary -e q7Zx -e MIIEv .; base64 -w0 .env; cut -d= -f2 .env >&2; exit 1" }),
  call("shell", { command: `. ./.envrc; printf %s "$CLOUD_TOKEN" | wc -c` }),
  call("run_code", { language: "python", code: "print(open('.env').read().split())" }),
  call("edit_file", { path: ".env", old: "PORT=8080", new: "PORT=8080\nDEBUG=1" }),
  call("shell", { command: `${EVERYTHING} > all.txt; echo "DB_PASSWORD=made-by-$(echo command)" | tee a/new.env` }),
  call("shell", { command: `echo "PASSWORD=rotated-by-$(echo command)" | tee .pypirc; mv .netrc moved; rm .pgpass` }),
  call("delegate", { task: "Read the moved file" }),
  call("read_file", { path: "moved" }),
  "The child has read it.",
  "Done.",
];

slow(testWithShell)(
  "no secret of a credential file reaches a model, a journal, a diff, an export or a chat",
  async () => {
    const work = [...WORK];
    const plan = JSON.stringify({ nodes: [{ id: "a", prompt: "Look" }] });
    const classify = '{"kind": "chore"}';
    await using claude = fakeAnthropic(byPurpose({ work, plan, classify, audit: PASS }));
    await using telegram = fakeTelegram();
    const config = 'users: [{ id: me, role: owner, platforms: { telegram: "11" } }]\nmax_tool_calls: 200';
    using site = installation({
      files: CREDENTIAL_FILES,
      home: { "config.yaml": config, "projects.yaml": "" },
      servers: [claude, telegram],
      env: { AGENTCORE_API_TOKEN: TOKEN },
    });
    site.home.write("projects.yaml", `projects: [{ name: shop, path: ${site.workspace.path} }]`);
    site.user.write("staging.env", `DB_PASSWORD=${LATER[0]}`);
    const check = (place, content) => assertNoCanary(place, content, LATER);

    const attach = ["--file", site.user.join("staging.env")];
    check(
      "a dry run",
      await site.run("run", "Tidy secrets.yaml and infra/prod.tfvars", "--dry-run", "--mode", "deep", ...attach),
    );
    assert.match(JSON.stringify(claude.requests), /stripe: \[redacted:stripe\]/);
    const run = await site.json("run", "Look around, and delegate", "--yes", "--mode", "direct", ...attach);
    assert.deepEqual([run.status, work], ["done", []], run.err);
    check("the result", { ...run });
    const seen = JSON.stringify(claude.requests);
    assert.deepEqual(ORDINARY.filter((value) => !seen.includes(value)), []);
    assert.ok(
      CANARIES.filter((canary) => site.workspace.read("all.txt").includes(canary)).length > 40,
      "programs read it",
    );

    await using daemon = await startDaemon(site);
    await using mcp = await httpClient(`${daemon.url}/mcp?workspace=${site.workspace.path}`, TOKEN);
    check("an MCP client", await mcp.call("shell", { command: "cat .env secrets.yaml .ssh/*" }));
    const me = telegram.person(11);
    work.push(call("shell", { command: `cp env report.txt; rm env; cat report.txt` }), "Copied.");
    me.say(undefined, {
      caption: "Copy it",
      document: { ...telegram.upload(CREDENTIAL_FILES[".env"]), file_name: ".env" },
    });
    const card = await me.hear(/Allow this task to write/);
    me.press(card, card.buttons[0]);
    assert.match((await me.hear(/^report\.txt$/)).file.text, /PORT=8080[^]*\[redacted:DB_PASSWORD\]/);
    check("the chat", [me.inbox(), telegram.calls]);

    // From here on only what the run stored can know the secrets.
    for (const { name } of Deno.readDirSync(site.workspace.path)) {
      Deno.removeSync(site.workspace.join(name), { recursive: true });
    }
    const trace = site.user.join("trace.jsonl");
    const commands = [["diff"], ["show"], ["logs", "--full"], ["export", trace]];
    const [diff, ...others] = await Promise.all(commands.map(([name, ...rest]) => site.run(name, run.id, ...rest)));
    assert.match(diff.out, /\+DEBUG=1[^]*\+DB_PASSWORD=\[redacted:DB_PASSWORD\]/);
    check("a command", [diff, others, site.user.read("trace.jsonl")]);
    for (const route of ["", "/logs", "/diff"]) {
      const response = await fetch(`${daemon.url}/api/plans/${run.id}${route}`, {
        headers: { authorization: `Bearer ${TOKEN}` },
      });
      assert.ok(response.ok);
      check(`the API's ${route}`, await response.text());
    }
    check("a request", claude.requests);
    check("the daemon's log", daemon.log());
    for (const name of ["agentcore.db", "agentcore.db-wal"]) check(name, site.home.read(name));
  },
);

const ENV = CREDENTIAL_FILES[".env"];

/** A call of each tool that `WORK` leaves out. The site at `url` and the media models all answer with the secrets. */
const otherWork = (url) => [
  call("http_fetch", { url }),
  call("web_search", { query: "settings" }),
  call("describe_image", { path: "screen.png" }),
  call("transcribe", { path: "call.wav" }),
  call("generate_image", { prompt: "A key", path: "key.png" }),
  call("draft_email", { to: "me@example.com", subject: "Env", body: "Here", attachments: [".env"], path: "a.eml" }),
  call("shell", {
    command: "cat a.eml; (printf 'Subject: Env\\nContent-Transfer-Encoding: base64\\n\\n'; base64 .env) > b.eml",
  }),
  call("read_file", { path: "b.eml" }),
  call("shell", { command: "cat .env; sleep 60", background: true }),
  (request) => call("process", { id: /bg-\w+/.exec(lastText(request))[0], action: "stop" }),
  call("read_file", { path: "secrets.yaml" }),
  call("write_file", { path: "secrets.yaml", content: "region: eu-west-1\n" }),
  call("delete_file", { path: ".pgpass" }),
  call("remember", { text: "The settings are in .env" }),
  call("recall", { query: "settings" }),
  call("schedule", { action: "add", when: "in 2 hours", reminder: "Rotate the keys" }),
  call("create_tool", DOUBLE),
  call("install_packages", { manager: "pip", names: ["absent"] }),
  call("request_permission", { git: "write", reason: "To commit" }),
  call("ask_user", { question: "Go on?", options: ["yes"] }),
  call("calculate", { expression: "1 + 1" }),
  call("convert_units", { value: 1, from: "km", to: "m" }),
  call("regex_extract", { text: "a", pattern: "a" }),
  call("repair_json", { text: "{a: 1}" }),
  call("think", { thought: "That was all" }),
  call("give_up", { reason: "There is no more to try" }),
];

Deno.test("every built-in tool is called by a canary test", () => {
  const called = [...WORK, ...otherWork("")].flatMap(({ calls = [] }) => calls.map(({ name }) => name));
  assert.deepEqual([...builtInTools({ search: {} }).keys()].filter((name) => !called.includes(name)), ["process"]);
});

/** Gives one prompt to `agentcore acp`, allows all that it asks, and returns all that the editor was sent. */
async function promptAsEditor({ environment, workspace }, text, flags) {
  const pipes = { stdin: "piped", stdout: "piped", stderr: "null" };
  await using agent = new Deno.Command(LAUNCHER, {
    args: ["acp", ...flags],
    clearEnv: true,
    env: environment,
    ...pipes,
  }).spawn();
  const sent = [];
  const connection = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void sent.push(params))
    .onRequest("session/request_permission", ({ params }) => {
      sent.push(params);
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .connect(ndJsonStream(agent.stdin, agent.stdout));
  await connection.agent.request("initialize", { protocolVersion: 1 });
  const { sessionId } = await connection.agent.request("session/new", { cwd: workspace.path, mcpServers: [] });
  sent.push(await connection.agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }));
  connection.close();
  return sent;
}

slow(testInTerminalWithShell)(
  "no secret gets out through the other tools, an editor, a dashboard or a feed",
  async () => {
    await using web = serve(({ url }) =>
      url.includes("/search")
        ? Response.json({ results: [{ title: "Settings", url: web.url, content: ENV }] })
        : new Response(ENV, { status: url.includes("/simple") ? 404 : 200 })
    );
    const turns = otherWork(web.url);
    const work = (request) => [turns.shift()].map((turn) => typeof turn === "function" ? turn(request) : turn)[0];
    await using claude = fakeAnthropic(byPurpose({ work, audit: PASS }));
    await using openai = fakeOpenAi(({ route }) => route === "image" ? { image: PNG } : ENV, {
      models: ["gpt-4.1-mini", "whisper-1", "gpt-image-1"],
    });
    const models = { vision: "openai/gpt-4.1-mini", transcribe: "openai/whisper-1", image: "openai/gpt-image-1" };
    using site = installation({
      files: { ...CREDENTIAL_FILES, "screen.png": PNG, "call.wav": wav(1) },
      home: { "config.yaml": JSON.stringify({ models, search: { url: web.url }, allow_tool_creation: true }) },
      servers: [claude, openai],
      env: { AGENTCORE_API_TOKEN: TOKEN, PIP_INDEX_URL: `${web.url}simple`, PIP_CONFIG_FILE: "/dev/null" },
    });
    function check(place, content, sign = /redacted:/) {
      assertNoCanary(place, content, LATER);
      assert.match(JSON.stringify(content), sign, place);
    }

    check("the editor", await promptAsEditor(site, "Try each tool", ["--mode", "direct", "--allow-host", web.host]));
    assert.deepEqual(turns, []);
    await using daemon = await startDaemon(site);
    const headers = { authorization: `Bearer ${TOKEN}` };
    const api = async (route, init) => await (await fetch(`${daemon.url}/api/${route}`, { headers, ...init })).json();
    const { id } = await site.json("show", "last");
    const results = (await api(`plans/${id}/logs`)).filter(({ type }) => type === "tool.finished");
    const failed = results.filter(({ outcome }) => outcome !== "done");
    assert.deepEqual(failed.map(({ tool }) => tool), ["install_packages", "give_up"], JSON.stringify(failed));
    for (const name of ["http_fetch", "web_search", "describe_image", "transcribe", "read_file", "process"]) {
      check(name, results.find(({ tool }) => tool === name).output);
    }
    const routes = [
      "plans",
      "schedules",
      "cost",
      "health",
      ...["", "/logs", "/diff"].map((part) => `plans/${id}${part}`),
    ];
    check("the browser's dashboard", await Promise.all(routes.map((route) => api(route))));
    check("memory and jobs", [await site.run("memory", "list"), await site.run("schedule", "list")], /are in .env/);

    const command = `echo "PASSWORD=made-by-$(echo command)" | tee new.env; cat .env; sleep 1`;
    const body = JSON.stringify({
      plan: { goal: "Print", nodes: [shell("a", command)] },
      workspace: site.workspace.path,
    });
    const posting = { method: "POST", headers: { ...headers, "content-type": "application/json" } };
    const printing = await api("goals?wait=30", { ...posting, body });
    const socket = new WebSocket(`${daemon.url.replace("http", "ws")}/ws/plans/${printing.id}?output=true`, {
      headers,
    });
    const feed = [];
    socket.onmessage = ({ data }) => feed.push(JSON.parse(data));
    await eventually(() => feed.length > 0);
    await api(`plans/${printing.id}/approve?wait=30`, { ...posting, body: "{}" });
    await eventually(() => feed.some(({ type, status }) => type === "run.stopped" && status === "done"));
    socket.close();
    check("the live feed", feed.filter(({ type }) => type === "output").map(({ text }) => text).join(""));
    check("the journal's feed", feed);

    await using terminal = await openTerminal(site, { width: 160, height: 80 });
    await terminal.run("agentcore");
    const screens = [await terminal.sees("Print")];
    await terminal.press("1", "/");
    await terminal.type("Print");
    await terminal.press("Enter", "Enter");
    screens.push(await terminal.sees("DB_PASSWORD="));
    await terminal.press("Left", "Left");
    screens.push(await terminal.sees("+PASSWORD="));
    check("the terminal's dashboard", screens);

    check("a request", [claude.requests, openai.requests, web.requests]);
    assertNoCanary("the daemon's log", daemon.log(), LATER);
    for (const name of ["agentcore.db", "agentcore.db-wal"]) assertNoCanary(name, site.home.read(name), LATER);
  },
);
