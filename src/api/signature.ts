/** How a webhook proves that it knows the secret: by sending it, or by signing its body. */
import { createHmac, hash, timingSafeEqual } from "node:crypto";

/** HMAC-SHA256, in hex. */
export function sign(secret: string, body: string | Uint8Array): string {
  return createHmac("sha256", secret).update(body).digest("hex");
}

export function isSigned({ headers }: Request, body: Uint8Array, secret: string): boolean {
  const given = headers.get("x-webhook-signature") ?? headers.get("x-hub-signature-256") ?? "";
  return isSame(given.toLowerCase().replace(/^sha256=/, ""), sign(secret, body));
}

export function hasSecret({ headers }: Request, secret: string): boolean {
  return isSame(
    headers.get("x-webhook-secret") ?? headers.get("authorization")?.replace(/^Bearer +/i, "") ?? "",
    secret,
  );
}

/** Takes the same time wherever the two differ. */
function isSame(given: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}
