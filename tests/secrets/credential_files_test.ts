import assert from "node:assert/strict";
import { credentialKind } from "../../src/secrets/credential_files.ts";
import { secretsInFile } from "../../src/secrets/file_secrets.ts";
import { redactorFor } from "../../src/secrets/redact.ts";
import { CredentialSearch } from "../../src/secrets/search.ts";
import { assertNoCanary, CANARIES, CREDENTIAL_FILES, ORDINARY } from "../support/canaries.ts";
import { tempFolder } from "../support/temp.ts";

function masked(path, text, bytes = new TextEncoder().encode(text)) {
  return redactorFor(secretsInFile(path, credentialKind(path), bytes)).text(text);
}

function searchOf(folder) {
  const found = [];
  return { found, search: new CredentialSearch(folder.path, folder.join("home"), (secrets) => found.push(...secrets)) };
}

Deno.test("the secrets of every kind of credential file are masked, even alone, and ordinary values are not", async () => {
  using folder = tempFolder(CREDENTIAL_FILES);
  const { search, found } = searchOf(folder);
  const files = await search.everywhere();
  assert.deepEqual(Object.keys(CREDENTIAL_FILES).filter((path) => !files.includes(folder.join(path))), []);
  const { text } = redactorFor(found);
  assertNoCanary("the list of secrets", text(CANARIES.join("\n")));
  const shown = text(Object.values(CREDENTIAL_FILES).join("\n"));
  assert.deepEqual(ORDINARY.filter((value) => !shown.includes(value)), []);
});

Deno.test("references, placeholders, code and settings that only sound secret stay readable", () => {
  const files = {
    ".env.example": "API_KEY=your-api-key-here\nDB_PASSWORD=\nSECRET=<fill in>\nBUILD=a1b2c3d4e5f6a7b8",
    ".env": "DB_PASSWORD=${VAULT_DB}\nKEY_FILE=./certs/a.pem\nMAX_TOKENS=1000000\nAUTH_ENABLED=true\nDEBUG=app:server",
    "config.yaml": "sort_key: created_at\nauth: oauth2\ntokenizer: cl100k_base\npassword: !secret db\nkey: customer",
    "settings.py": 'SECRET_KEY = os.environ["SECRET_KEY"]\nPASSWORD = read_password(path)',
    "cert.pem": `-----BEGIN CERTIFICATE-----\n${"MIIB7a".repeat(10)}\n-----END CERTIFICATE-----`,
  };
  for (const [path, text] of Object.entries(files)) assert.equal(masked(path, text), text);
  for (const path of ["src/secrets.ts", "env.py", "id_rsa.pub", "package.json", "docs/secrets.md", "tokenizer.json"]) {
    assert.equal(credentialKind(path), undefined, path);
  }
});

Deno.test("a short password is masked beside its name, and a file in UTF-16 is read", () => {
  assert.equal(masked(".env", "DB_PASS=x7!\nTITLE=x7!"), "[redacted:DB_PASS]\nTITLE=x7!");
  const text = "DB_PASSWORD=swordfish\r\n";
  assert.equal(masked(".env", text, Buffer.from(`\ufeff${text}`, "utf16le")), "DB_PASSWORD=[redacted:DB_PASSWORD]\r\n");
});

Deno.test("a search sees changes, and follows no link out of the workspace", async () => {
  using outside = tempFolder({ file: "PASSWORD=from-outside" });
  using folder = tempFolder({ "shared/vars": "PASSWORD=linked-inside", "home/.env": "PASSWORD=of-the-home" });
  Deno.symlinkSync(outside.join("file"), folder.join("out.env"));
  Deno.symlinkSync("shared/vars", folder.join(".env"));
  const { search, found } = searchOf(folder);
  await search.everywhere();
  folder.write("shared/vars", "PASSWORD=linked-second");
  folder.write("shared/new/.env", "PASSWORD=made-later");
  await search.everywhere();
  assert.deepEqual([...new Set(found.filter(([name]) => name === "PASSWORD").map(([, value]) => value))], [
    "linked-inside",
    "linked-second",
    "made-later",
  ]);
});

Deno.test("a credential file is masked in base64 too, and so is a binary key", () => {
  const files = { ".env": Buffer.from(CREDENTIAL_FILES[".env"]), "a.p12": Buffer.from("\0\x01\x02key".repeat(40)) };
  for (const [path, bytes] of Object.entries(files)) {
    const printed = bytes.toString("base64").replace(/.{76}/g, "$&\n");
    assert.doesNotMatch(masked(path, printed, bytes), /[A-Za-z\d+/]{12}/);
  }
});
