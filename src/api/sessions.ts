import { hash } from "node:crypto";
import type { Clock } from "../base/wait.ts";
import type { Database } from "../service/tables.ts";

export const SESSION_SECONDS = 30 * 86_400;

/** Each key encrypts one token, once, so the nonce need not vary. */
const CIPHER = { name: "AES-GCM", iv: new Uint8Array(12) };

/**
 * Browsers that have signed in. A session stands for the token that opened it, and so ends when that does. The token is
 * kept encrypted under the session's secret, which only the browser has.
 */
export class Sessions {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  /** Returns the secret. */
  async open(token: string): Promise<string> {
    const secret = crypto.getRandomValues(new Uint8Array(32)).toHex();
    const sealed = await crypto.subtle.encrypt(CIPHER, await keyOf(secret), new TextEncoder().encode(token));
    const [id, now] = [hash("sha256", secret), this.clock.now()];
    this.database.run("DELETE FROM sessions WHERE expires_at <= ?", now);
    this.database.run(
      "INSERT INTO sessions VALUES (?, ?, ?)",
      id,
      new Uint8Array(sealed),
      now + SESSION_SECONDS * 1000,
    );
    return secret;
  }

  async tokenOf(secret: string): Promise<string | undefined> {
    const sql = "SELECT token FROM sessions WHERE id = ? AND expires_at > ?";
    const row = this.database.get<{ token: Uint8Array<ArrayBuffer> }>(sql, hash("sha256", secret), this.clock.now());
    return row && new TextDecoder().decode(await crypto.subtle.decrypt(CIPHER, await keyOf(secret), row.token));
  }

  end(secret: string): void {
    this.database.run("DELETE FROM sessions WHERE id = ?", hash("sha256", secret));
  }
}

function keyOf(secret: string): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", Uint8Array.fromHex(secret), CIPHER.name, false, ["encrypt", "decrypt"]);
}
