import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { InputError } from "../protocol/errors.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * The journal is redacted, but a resumed run must pass on the same data as an unbroken one. So an event that redaction
 * changed is also kept encrypted, under a key outside the database. A copy of the database alone holds no secret.
 */
export function seal(keyPath: string, text: string): Uint8Array {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, ensureKey(keyPath), nonce);
  const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]);
}

export function unseal(keyPath: string, sealed: Uint8Array): string {
  try {
    const decipher = createDecipheriv(CIPHER, Deno.readFileSync(keyPath), sealed.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch (cause) {
    throw new InputError(`This run handled secrets and cannot go on without its key, ${keyPath}.`, { cause });
  }
}

function ensureKey(path: string): Uint8Array {
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  // A link appears whole or not at all, and the first process to make it wins.
  const draft = `${path}.${crypto.randomUUID()}`;
  Deno.writeFileSync(draft, randomBytes(32), { mode: 0o600 });
  try {
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    Deno.removeSync(draft);
  }
  return Deno.readFileSync(path);
}
