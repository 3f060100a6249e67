import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { InputError } from "../base/errors.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * The journal is redacted, but a resumed run needs the original data. So an event that redaction changed is also stored
 * encrypted. The key is outside the database, so a copy of the database alone reveals no secret.
 */
export function seal(keyPath: string, text: string, nonce: Uint8Array = randomBytes(NONCE_BYTES)): Uint8Array {
  const cipher = createCipheriv(CIPHER, ensureKey(keyPath), nonce);
  const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]);
}

/** The same text gives the same bytes, so that it can be stored once. Different texts still get different nonces. */
export function sealRepeatably(keyPath: string, text: string): Uint8Array {
  const nonceKey = createHmac("sha256", ensureKey(keyPath)).update("nonce").digest();
  return seal(keyPath, text, createHmac("sha256", nonceKey).update(text).digest().subarray(0, NONCE_BYTES));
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

/** Returns nothing if the key is lost. */
export function unsealIfAble(keyPath: string, sealed: Uint8Array): string | undefined {
  try {
    return unseal(keyPath, sealed);
  } catch {
    return undefined;
  }
}

function ensureKey(path: string): Uint8Array {
  if (existsSync(path)) return Deno.readFileSync(path);
  // Creating a link is atomic, so if several processes make a key at once, they all use the first one.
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
