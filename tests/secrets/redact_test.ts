import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { createRedactor } from "../../src/config/secrets.ts";
import { findSecrets, hasMask } from "../../src/secrets/redact.ts";
import { testSettings } from "../support/settings.ts";

const SECRET = 'p4ss/w+rd "quoted" é!';
const LONG = "Zq8".repeat(5) + "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const env = {
  SHOP_TOKEN: SECRET,
  SECRET_KEY_BASE: LONG,
  PGPASSWORD: "tr0ub4dor",
  OTHER_PASSWORD: "tr0ub4dor&3",
  DECLARED: "hunter2",
  OPENAI_API_KEY: "ollama",
  LOCAL_API_KEY: "not-needed",
  DB_PASSWORD: "postgres",
  SHORT_TOKEN: "abc",
  SSH_AUTH_SOCK: "/run/agent.sock",
  GOOGLE_APPLICATION_CREDENTIALS: "/home/me/key.json",
  GIT_AUTHOR_NAME: "The Maintainers",
  PWD: "/home/me/project",
  MAX_TOKENS: "10000000",
};
const extraHeaders = { Authorization: "Bearer header-credential", "X-Provider": "my-provider" };
const redactor = createRedactor(testSettings({ env, providers: { openai: { extraHeaders } } }), ["DECLARED", "UNSET"]);

// Put together here, so that no scanner takes this file for a leak.
const random = (length) => "aB3dE5fG7hJ9kL1mN".repeat(9).slice(0, length);
const PEM = generateKeyPairSync("ec", { namedCurve: "P-384" }).privateKey.export({ type: "pkcs8", format: "pem" })
  .trim();
const HEADER = PEM.split("\n")[0];

/** What comes before, the secret, what comes after, and its kind. */
const SHAPES = [
  ["key: ", "sk-ant-" + "api03-" + random(60), ".", "anthropic-key"],
  ["\\n", "sk-" + "proj-" + random(48), '"', "api-key"],
  ["\n-", "ghp_" + random(36), "", "github-token"],
  ["\x1b[1m", "AKIA" + "IOSFODNN7EXAMPLE", ",", "aws-key"],
  ["", "xoxb-" + "1234567890-" + random(24), "", "slack-token"],
  ["https://example.com/bot123456789:", "AA" + random(33), "/getMe", "telegram-token"],
  ["t=", `eyJ${random(20)}.eyJ${random(40)}.${random(43)}`, ";", "jwt"],
  ["Authorization: Bearer ", random(30), ". Next", "bearer-token"],
  ['"authorization": "Basic ', btoa("me:s3cret!x"), '"', "authorization"],
  ["postgres://me:", "s3c@r:et", "@db.example.com/x", "url-password"],
  ["redis://:", "s3cret", "@[::1]:6379", "url-password"],
  ["https://", random(40), "@example.com/a.git", "url-token"],
  ["GET https://example.com/?a=1&access_token=", random(20), "&b=2 failed", "url-token"],
  ["a\n", PEM, "\nb", "private-key"],
  ['{"key":"', PEM.replaceAll("\n", "\\n"), '\\n"}', "private-key"],
  ["  1\t", PEM.replaceAll("\n", "\r\n  2\t"), "", "private-key"],
  ["", PEM.split("\n").slice(0, 3).join("\n"), "\n(cut)", "private-key"],
];

const ORDINARY = [
  "ollama test not-needed postgres abc my-provider 10000000 The Maintainers",
  "/run/agent.sock /home/me/key.json /home/me/project",
  "commit 9081424b5f0c2a7d6e1f3a4b5c6d7e8f90123456 550e8400-e29b-41d4-a716-446655440000",
  "sha512-" + random(86) + "== task-" + random(30) + " sk-learn-pipeline-version-2-final",
  "Bearer ${token} Bearer YOUR_ACCESS_TOKEN_HERE bearer authentication; Basic understanding",
  "postgres://user:password@localhost postgres://u:${PASS}@h https://{user}:{pw}@h ssh://git@example.com:22/x",
  "http://localhost:3000,me@example.com http://localhost:80/@me https://x.example/?token=${token}&page_token=12345678901234",
  `if (pem.startsWith("${HEADER}")) return parse(pem);`,
  PEM.replaceAll("PRIVATE", "PUBLIC"),
  "const apiKey = process.env.API_KEY; hf_hub_download(); npm_config_cache; ASIA PACIFIC",
];

Deno.test("a secret value is masked with its name, in every spelling", () => {
  const spellings = [SECRET, encodeURIComponent(SECRET), JSON.stringify(SECRET).slice(1, -1)];
  spellings.push(new URLSearchParams({ k: SECRET }).toString().slice(2), Buffer.from(SECRET).toString("base64"));
  for (const spelling of spellings) assert.equal(redactor.text(`x${spelling}y`), "x[redacted:SHOP_TOKEN]y");
  for (const prefix of ["", "a", "me:", "user:"]) {
    assert.match(redactor.text(btoa(`${prefix}${LONG}\n`)), /^.{0,8}\[redacted:SECRET_KEY_BASE\].{0,4}$/);
  }
  assert.match(redactor.text(btoa(LONG + "\n").replace(/.{76}/, "$&\n")), /^\[redacted:SECRET_KEY_BASE\].{0,4}$/);
  assert.equal(
    redactor.text("tr0ub4dor&3 tr0ub4dor hunter2 header-credential"),
    "[redacted:OTHER_PASSWORD] [redacted:PGPASSWORD] [redacted:DECLARED] [redacted:OPENAI_EXTRA_HEADERS]",
  );
});

Deno.test("a secret is told by its shape, and its surroundings stay", () => {
  for (const [before, secret, after, kind] of SHAPES) {
    assert.equal(redactor.text(before + secret + after), `${before}[redacted:${kind}]${after}`);
    assert.deepEqual(findSecrets(before + secret + after), [{ index: before.length, kind }]);
  }
});

Deno.test("code, paths, hashes and placeholders stay as they are", () => {
  for (const text of ORDINARY) assert.equal(redactor.text(text), text);
});

Deno.test("a mask can be recognised, so that it is not written over the real value", () => {
  assert.ok(hasMask(redactor.text(`SHOP_TOKEN=${SECRET}`)));
  for (const [before, secret, after] of SHAPES) assert.ok(hasMask(redactor.text(before + secret + after)));
  assert.ok(!hasMask("[redacted] and [redacted: see above]"));
});

Deno.test("value redacts deeply and copies only what changed", () => {
  const clean = { list: [1, null, true, "text", { deep: NaN }] };
  assert.equal(redactor.value(clean), clean);
  const event = { clean, args: [{ hunter2: "is hunter2" }] };
  const redacted = redactor.value(event);
  assert.deepEqual(redacted.args, [{ "[redacted:DECLARED]": "is [redacted:DECLARED]" }]);
  assert.equal(redacted.clean, clean);
  assert.deepEqual(event.args, [{ hunter2: "is hunter2" }]);
});

Deno.test("however a text is cut, its stream gives the same result, and a second pass changes nothing", () => {
  const pieces = [...SHAPES.map((shape) => shape.slice(0, 3).join("")), ...ORDINARY, ...Object.values(env)];
  const texts = fc.array(fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(" ", "\n", '"', "")), { maxLength: 5 });
  const property = fc.property(texts, fc.integer({ min: 1, max: 40 }), (parts, size) => {
    const text = parts.flat().join("");
    const whole = redactor.text(text);
    const stream = redactor.stream();
    const chunks = text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];
    assert.equal(chunks.map((chunk) => stream.push(chunk)).join("") + stream.end(), whole);
    assert.equal(redactor.text(whole), whole);
  });
  return fc.assert(property, { seed: 3, numRuns: 1500 });
});

Deno.test("a stream holds back only what could begin a secret", () => {
  const stream = redactor.stream();
  for (const chunk of ["All", " totals", " are", " ready", ".\n", "世界"]) assert.equal(stream.push(chunk), chunk);
  assert.equal(stream.push(" hunt"), " ");
  assert.equal(stream.push("ing, hunt"), "hunting, ");
  assert.equal(stream.push("er2, sk-"), "[redacted:DECLARED], ");
  assert.equal(stream.end(), "sk-");
});

Deno.test("a stream does not wait for ever on something that never ends", () => {
  for (const start of ["sk-", "Bearer ", "http://", `${HEADER}\n`]) {
    const stream = redactor.stream();
    const shown = stream.push(start) + Array.from({ length: 50 }, () => stream.push("a1".repeat(500))).join("");
    assert.ok(shown.length > 30_000, start);
  }
});
