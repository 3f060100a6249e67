import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { ensureHome } from "../../src/config/home.ts";
import { loadSettings } from "../../src/config/load.ts";
import { CONFIG_TEMPLATE, ENV_TEMPLATE } from "../../src/config/templates.ts";
import { tempFolder } from "../support/temp.ts";

/** The home folder is written as HOME in the result. */
async function load(files, env = {}) {
  using home = tempFolder(files);
  const settings = await loadSettings({ AGENTCORE_HOME: home.path, HOME: "/home/me", ...env });
  return JSON.parse(JSON.stringify(settings).replaceAll(home.path, "HOME"));
}

Deno.test("no file is needed, and none is made", async () => {
  using user = tempFolder();
  const settings = await loadSettings({ HOME: user.path, AGENTCORE_HOME: "" });
  assert.equal(settings.home, user.join(".agentcore"));
  assert.deepEqual(settings.budget, { per_run: 2, per_day: 10, per_month: 100 });
  assert.ok(!user.has(".agentcore"));
});

Deno.test("the home folder is private", () => {
  using user = tempFolder({ "open/x": "", file: "" });
  for (const home of [user.join("new/home"), user.join("open")]) {
    ensureHome(home);
    assert.equal(Deno.statSync(home).mode & 0o777, 0o700);
  }
  assert.throws(() => ensureHome(user.join("file")), { name: "InputError", message: /in the way.*AGENTCORE_HOME/ });
});

Deno.test("the environment beats .env, which beats config.yaml, and an empty variable is unset", async () => {
  const settings = await load({
    "config.yaml": "budget: { per_run: 1, per_day: 1 }\nnode_timeout: 1\nparallel: 1",
    ".env":
      "AGENTCORE_BUDGET_PER_DAY=3\nAGENTCORE_NODE_TIMEOUT=3\nAGENTCORE_MODE=direct\nOPENAI_API_KEY=file\nOPENAI_MODEL=file",
  }, {
    AGENTCORE_NODE_TIMEOUT: "5",
    AGENTCORE_AGENT_MODE: "deep",
    AGENTCORE_PARALLEL: "",
    OPENAI_API_KEY: " ",
    OPENAI_MODEL: "env",
  });
  assert.deepEqual(settings.budget, { per_run: 1, per_day: 3, per_month: 100 });
  assert.deepEqual([settings.node_timeout, settings.parallel, settings.mode], [5, 1, "deep"]);
  assert.deepEqual([settings.env.OPENAI_API_KEY, settings.env.OPENAI_MODEL], ["file", "env"]);
});

Deno.test("variables set lists, switches and providers", async () => {
  const { sandbox, snapshots, providers } = await load({}, {
    AGENTCORE_SANDBOX_PASSTHROUGH_ENV: "LANG, TZ,",
    AGENTCORE_SANDBOX_ALLOWED_IMPORTS: "math",
    AGENTCORE_SNAPSHOTS_ENABLED: "0",
    AGENTCORE_OF_ANOTHER_PROGRAM: "x",
    ANTHROPIC_API_KEY: "key\r\n",
    OLLAMA_HOST: ":1234",
    OPENAI_BASE_URL: "http://localhost:8000",
    OPENAI_TIMEOUT_SECONDS: "30",
    OPENAI_EXTRA_HEADERS: '{"X-Provider": "local"}',
    OPENAI_DISABLE_TOOL_CHOICE: "True",
    OPENAI_FORCE_CHATCOMPLETIONS_PATH: "/chat",
  });
  assert.deepEqual([sandbox.passthrough_env, sandbox.allowed_imports, snapshots.enabled], [
    ["LANG", "TZ"],
    ["math"],
    false,
  ]);
  assert.deepEqual(providers, {
    anthropic: { apiKey: "key" },
    ollama: { host: ":1234" },
    openai: {
      baseUrl: "http://localhost:8000",
      timeoutSeconds: 30,
      extraHeaders: { "X-Provider": "local" },
      disableToolChoice: true,
      chatCompletionsPath: "/chat",
    },
  });
});

Deno.test("a model named by a variable does not inherit another model's price or address", async () => {
  const files = {
    "config.yaml": "models:\n  worker: { model: openai/a, local: true, price: { input: 0, output: 0 } }",
  };
  const worker = async (env) => (await load(files, env)).models.worker;
  assert.deepEqual(await worker({ AGENTCORE_MODELS_WORKER: "openai/b", AGENTCORE_MODELS_WORKER_MAX_TOKENS: "9" }), {
    model: "openai/b",
    max_tokens: 9,
  });
  assert.deepEqual((await worker({ AGENTCORE_MODELS_WORKER_PRICE_INPUT: "3" })).price, { input: 3, output: 0 });
});

Deno.test("paths expand ~, and start from where they were written", async () => {
  const files = { "config.yaml": "workspace: work\nsandbox: { read_paths: [~/data, /opt, ~x] }" };
  const { workspace, sandbox } = await load(files);
  assert.deepEqual([workspace, ...sandbox.read_paths], ["HOME/work", "/home/me/data", "/opt", "HOME/~x"]);
  assert.equal((await load(files, { AGENTCORE_WORKSPACE_DIR: "./work" })).workspace, `${Deno.cwd()}/work`);
});

Deno.test("search follows from what is given", async () => {
  assert.equal((await load({})).search, undefined);
  assert.deepEqual((await load({ ".env": "BRAVE_API_KEY=k" })).search, { provider: "brave", apiKey: "k" });
  const { search } = await load({ "config.yaml": "search: { url: http://localhost:8080 }" });
  assert.deepEqual(search, { provider: "searxng", url: "http://localhost:8080" });
});

Deno.test("quotes, comments, empty sections and the encoding change nothing", async () => {
  const plain = await load({
    "config.yaml": "local_only: true\nbudget: { per_run: 0.5 }\nsandbox: { read_paths: [/opt] }",
  });
  assert.deepEqual([plain.local_only, plain.budget.per_run], [true, 0.5]);
  const typed =
    `\ufeff# mine\r\n"local_only": 'yes' # on\r\nmodels:\r\nbudget:\r\n  per_run: "0.5"\r\nsandbox:\r\n  read_paths: /opt\r\n`;
  for (const encoding of ["utf8", "utf16le"]) {
    assert.deepEqual(await load({ "config.yaml": Buffer.from(typed, encoding) }), plain);
  }
});

Deno.test("servers and users are accepted", async () => {
  const config = `models: { cheap: "ollama/qwen3.5:4b" }
mcp_servers:
  files: { command: node, args: [server.js, 8080], env: {}, trust: [read_text_file] }
  remote: { url: "https://example.com/mcp", headers: { X-Team: 7 } }
users:
  - { id: me, name: Me, role: owner, platforms: { telegram: 123456789 } }`;
  assert.deepEqual((await load({ "config.yaml": config })).models, { cheap: { model: "ollama/qwen3.5:4b" } });
});

Deno.test("the templates load as they are and uncommented", async () => {
  const defaults = await load({});
  assert.deepEqual(await load({ "config.yaml": CONFIG_TEMPLATE, ".env": ENV_TEMPLATE }), defaults);
  const uncomment = (text) => text.replace(/^# /gm, "");
  const settings = await load({ "config.yaml": uncomment(CONFIG_TEMPLATE), ".env": uncomment(ENV_TEMPLATE) });
  assert.deepEqual(Object.keys(settings.models), ["cheap", "worker", "auditor"]);
  assert.equal(settings.providers.ollama.host, "127.0.0.1:11434");
  assert.deepEqual({ ...settings, models: {}, env: defaults.env, providers: defaults.providers }, defaults);
});

Deno.test("a bad setting is refused with its place and a remedy, and without its value", async () => {
  const config = (text) => [{ "config.yaml": `# line 1\n${text}` }];
  const faults = [
    [config("budget:\n  per_rum: 1"), /config.yaml:3: Unknown key "per_rum" in budget. Did you mean "per_run"\?$/],
    [config("colour: hunter2"), /config.yaml:2: Unknown key "colour". The keys there are: models, /],
    [config("anthropic_api_key: hunter2"), /:2: .*belong in the .env file/],
    [config("budget: {token:hunter2}"), /:2: .*space after the colon/],
    [config("budget: { per_run: $2 }"), /:2: budget.per_run must be a number/],
    [config("budget: { per_run: .inf }"), /:2: budget.per_run must be a number/],
    [config("budget: { per_run: -1 }"), /:2: budget.per_run must be at least 0/],
    [config("parallel: 1.5"), /:2: parallel must be a whole number/],
    [config("node_timeout: 1e12"), /:2: node_timeout must be at most/],
    [config("local_only: maybe"), /:2: local_only must be true or false/],
    [config("sandbox:\n  backend: dokcer"), /:3: sandbox.backend must be one of .*Did you mean "docker"\?$/],
    [config("snapshots: { exclude: 'a, b' }"), /:2: snapshots.exclude must be a list/],
    [config("models:\n  cheap: hunter2"), /:3: models.cheap.model must be ollama\/NAME/],
    [config("search:\n  provider: brave"), /:3: .*needs BRAVE_API_KEY/],
    [config("mcp_servers:\n  a: { env: { K: hunter2 } }"), /:3: mcp_servers.a must have either/],
    [config("hunter2"), /:2: The content must be a map/],
    [[{ ".env": "\nAGENTCORE_NODE_TIMEOUT=hunter2" }], /\.env:2: node_timeout must be a number/],
    [[{ ".env": "ANTROPIC_API_KEY=hunter2" }], /\.env:1: .*Did you mean "ANTHROPIC_API_KEY"/],
    [[{ ".env": "AGENTCORE_HOME=/x" }], /\.env:1: .*set it in the environment/],
    [[{}, { AGENTCORE_MODE: "hunter2" }], /AGENTCORE_MODE\): mode must be one of auto, direct, deep\.$/],
    [config("budget: 5"), /budget must be a map of keys and values\. Its keys are: per_run, per_day, per_month\.$/],
    [config("budget.per_run: 5"), /Write "budget:", and indent "per_run:" below it/],
    [[{}, { AGENTCORE_MODEL: "openai/a" }], /Did you mean "AGENTCORE_MODELS_WORKER"/],
    [[{}, { AGENTCORE_LOCAL_ONLI: "1" }], /Did you mean "AGENTCORE_LOCAL_ONLY"/],
    [[{}, { AGENTCORE_MODELS_CHEAP_LOCAL: "1" }], /AGENTCORE_MODELS_CHEAP_LOCAL\): models.cheap.model is missing/],
    [[{}, { OPENAI_API_KEY: "hunter2\nx" }], /OPENAI_API_KEY holds a line break/],
    [[{}, { OPENAI_BASE_URL: "hunter2:8000" }], /OPENAI_BASE_URL must be a URL/],
    [[{}, { OPENAI_EXTRA_HEADERS: "{a: hunter2}" }], /OPENAI_EXTRA_HEADERS must be a JSON object/],
    [[{}, { OPENAI_EXTRA_HEADERS: '{"a b": "hunter2"}' }], /not a valid header name/],
  ];
  for (const [setup, message] of faults) {
    await assert.rejects(load(...setup), { name: "InputError", message });
    await assert.rejects(load(...setup), (error) => !error.message.includes("hunter2"));
  }
});

Deno.test("every variable in the manual is accepted and changes a setting", async () => {
  const manual = await Deno.readTextFile(new URL("../../docs/settings.md", import.meta.url));
  const rows = [...manual.matchAll(/^\| `([\w.]+)` +\| `(AGENTCORE_\w+)`/gm)];
  assert.ok(rows.length > 25);
  const samples = [[/^models/, "ollama/a"], [/backend/, "deno"], [/^mode/, "deep"], [/provider/, "searxng"]];
  samples.push([/url/, "http://b"], [/local_only/, "true"], [/enabled/, "false"], [/passthrough/, "TZ"], [/./, "7"]);
  const base = { AGENTCORE_SEARCH_PROVIDER: "brave", AGENTCORE_SEARCH_URL: "http://a", BRAVE_API_KEY: "k" };
  const before = await load({}, base);
  for (const [, key, name] of rows) {
    const after = await load({}, { ...base, [name]: samples.find(([pattern]) => pattern.test(key))[1] });
    const pick = (settings) => key.split(".").reduce((value, part) => value[part], settings);
    assert.notDeepEqual(pick(after), pick(before), name);
  }
});
