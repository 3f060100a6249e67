/** A key goes to the server that it was given for, and nowhere else. */
import assert from "node:assert/strict";
import { fakeAnthropic, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import { ask, failsWith, workerFor } from "./setup.ts";

const KEYED = [
  { fake: fakeAnthropic, spec: "anthropic/claude-sonnet-5-6", prefix: "ANTHROPIC" },
  { fake: fakeOpenAi, spec: "openai/gpt-4.1-mini", prefix: "OPENAI" },
];

for (const { fake, spec, prefix } of KEYED) {
  const keyName = `${prefix}_API_KEY`;

  Deno.test(`${keyName} is not sent to a server named by --base-url or a model's base_url`, async () => {
    await using home = fake([]);
    // It would accept the key, so a refusal shows that the key never came.
    await using other = fake([]);
    for (const env of [home.env, { [keyName]: home.env[keyName] }]) {
      for (
        const options of [{ model: spec, baseUrl: other.url }, {
          models: { worker: { model: spec, base_url: other.url } },
        }]
      ) {
        await failsWith(
          (await workerFor(env, options)).complete(ask()),
          "settings",
          new RegExp(`To send it one.*${prefix}_BASE_URL`),
        );
      }
    }
  });

  Deno.test(`${keyName} is named when wrong, and never quoted`, async () => {
    await using server = fake(({ headers }) => ({ status: 400, error: `Cannot parse ${headers.authorization}` }));
    const wrong = await workerFor({ ...server.env, [keyName]: "sk-wrong-0123456789" });
    const refusal = await failsWith(wrong.complete(ask()), "settings", new RegExp(`Check ${keyName}`));
    const echo = await failsWith((await workerFor(server.env)).complete(ask()), "unusable", /Bearer \[hidden\]/);
    assert.doesNotMatch(Deno.inspect([refusal, echo], { depth: 9 }), /0123456789/);
  });
}

Deno.test("extra headers stay with the key's server", async () => {
  await using other = fakeOpenAi(["Hi"], { key: null });
  const options = { baseUrl: other.url, openai: { extraHeaders: { "api-key": "private" } } };
  await (await workerFor({ OPENAI_BASE_URL: "https://llm.test" }, options)).complete(ask());
  assert.doesNotMatch(JSON.stringify(other.requests[0].headers), /private|authorization/);
});

Deno.test("the SDKs take nothing from the process's environment, and print nothing", async () => {
  await using anthropic = fakeAnthropic(["Hi"]);
  await using openAi = fakeOpenAi(["Hi"], { key: null });
  await using ollama = fakeOllama(["Hi"]);
  const servers = [anthropic, openAi, ollama];
  const names = ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE", "WORKSPACE_ID"];
  const env = Object.fromEntries(["ANTHROPIC", "OPENAI", "OLLAMA"].flatMap((prefix) => [
    ...names.map((name) => [`${prefix}_${name}`, "ambient"]),
    [`${prefix}_BASE_URL`, `${ollama.url}/ambient`],
    [`${prefix}_CUSTOM_HEADERS`, "X-Extra: ambient\nAuthorization: Bearer ambient"],
    [`${prefix}_LOG`, "debug"],
  ]));
  const code = `
    import { ask, workerFor } from ${JSON.stringify(import.meta.resolve("./setup.ts"))};
    for (const env of ${JSON.stringify(servers.map(({ env }) => env))}) await (await workerFor(env)).complete(ask());`;
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), { args: ["eval", "--quiet", code], env }).output();
  assert.equal(new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr), "");
  for (const { requests: [request] } of servers) assert.doesNotMatch(JSON.stringify(request), /ambient/);
});
