/** A workspace with a secret in each usual kind of credential file. No secret has a shape that would give it away. */
import assert from "node:assert/strict";

export const CANARIES = [];

/** Words alone, so that only its place in the file says that it is a secret. */
function word() {
  const letters = [...String(CANARIES.length + 100)].map((digit) => "bcdfghjklm"[digit]).join("");
  return CANARIES[CANARIES.push(`canary-${letters}-song`) - 1];
}

const random = () => CANARIES[CANARIES.push(`q7Zx${CANARIES.length}Lm4vT9bKw2Rd`) - 1];
const keyLine = () => CANARIES[CANARIES.push(`MIIEv${CANARIES.length}`.padEnd(64, "QbN7+kZ/")) - 1];
const pem = (label) => `-----BEGIN ${label}-----\n${keyLine()}\n${keyLine()}\n-----END ${label}-----\n`;
const encoded = (text) => CANARIES[CANARIES.push(btoa(text)) - 1];

export const CREDENTIAL_FILES = {
  ".env": `PORT=8080\nNODE_ENV=production\nAPP_NAME=storefront\nMODEL=gpt-4o-2024-08-06\nTOKEN_TTL=86400000\n` +
    `DB_HOST=db1.c9akciq32.example.com\nDB_PASSWORD=${word()}\nexport JWT_SECRET="${word()}" # rotated\n` +
    `MAILER=${random()}\nDATABASE_URL=postgres://app:${word()}@db/shop\n# OLD_TOKEN=${word()}\n` +
    `HOOK=https://hooks.example.com/services/${random()}\nSMTP_PASS=${word()} # ours\n`,
  "apps/web/.env.production.local": `\ufeffSESSION_SECRET='${word()}'\r\nAPI_KEY = ${word()}\r\n`,
  "a/b/c/d/e/f/prod.env": `not a line\nADMIN_PWD=${word()}\nSIGNING_KEY="${word()}\n${word()}"`,
  "node_modules/left/.env": `PASSWORD=${word()}`,
  ".envrc": `export CLOUD_TOKEN=${word()}\n`,
  "secrets.yaml": `region: eu-west-1\nstripe: ${word()}\ndb:\n  password: "${word()}"\n  token: |\n    ${word()}\n`,
  "k8s/db-secret.yml": `kind: Secret\ndata:\n  password: ${encoded(word())}\n`,
  "deploy/secrets.json": JSON.stringify({ backups: [word(), word()], nested: JSON.stringify({ password: word() }) }),
  "chart/values.yaml": `db: { user: app, password: ${word()} }\napiKeys:\n  - ${word()}\nenv:\n` +
    `  - name: DB_PASSWORD\n    value: ${word()}\n`,
  ".streamlit/secrets.toml": `[db]\nlive = "${word()}"\n`,
  "credentials.json": JSON.stringify({ installed: { client_secret: word(), refreshToken: word() } }),
  "gcp/service-account.json": JSON.stringify({ type: "service_account", private_key: pem("PRIVATE KEY") }),
  "certs/server.pem": pem("RSA PRIVATE KEY"),
  ".ssh/id_ed25519": pem("OPENSSH PRIVATE KEY"),
  "deploy.ppk": `PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 1\n${keyLine()}\n`,
  "config/master.key": word(),
  "secrets/db_password": `${word()}\n`,
  ".vault-token": word(),
  ".aws/credentials": `[default]\naws_secret_access_key = ${word()}\n`,
  ".kube/config": `users:\n- name: me\n  user:\n    token: ${word()}\n`,
  ".docker/config.json": JSON.stringify({ auths: { registry: { auth: encoded(`me:${word()}`) } } }),
  ".npmrc": `//registry.example.com/:_authToken=${word()}\n`,
  ".pypirc": `[index]\nusername = me\npassword = ${word()}\n`,
  ".netrc": `machine example.com login me password ${word()}\n`,
  ".pgpass": `db:5432:shop:app:${word()}\n`,
  ".my.cnf": `[client]\npassword=${word()}\n`,
  ".htpasswd": `me:${word()}\n`,
  ".git-credentials": `https://me:${word()}@example.com\n`,
  "infra/prod.tfvars": `db_password = "${word()}"\n`,
  "infra/terraform.tfstate": JSON.stringify({ attributes: { master_password: word() } }, null, 2),
  "config/database.yml": `production:\n  adapter: postgresql\n  password: ${word()}\n`,
  "docker-compose.yml": `services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD=${word()}\n`,
  "src/main/resources/application.properties": `spring.datasource.password=${word()}\n`,
  "appsettings.json": JSON.stringify({ Default: `Server=db;User Id=app;Password=${word()};` }),
  ".m2/settings.xml": `<server><password>${word()}</password></server>`,
  "wp-config.php": `<?php\ndefine( 'DB_PASSWORD', '${word()}' );\n`,
};

export const ORDINARY = [
  ...["PORT=8080", "NODE_ENV=production", "APP_NAME=storefront", "gpt-4o-2024-08-06", "TOKEN_TTL=86400000"],
  ...["db1.c9akciq32.example.com", "region: eu-west-1", "adapter: postgresql", "https://hooks.example.com/services/"],
];

export function assertNoCanary(place, content, more = []) {
  const text = typeof content === "string" ? content : JSON.stringify(content);
  assert.deepEqual([...CANARIES, ...more].filter((canary) => text.includes(canary)), [], `${place} holds a secret`);
}
