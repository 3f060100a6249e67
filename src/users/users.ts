/** Who the users are, and how each is recognised. Those of config.yaml come before those that commands have added. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Settings } from "../config/settings.ts";
import { OWNER, type User, type UserRole } from "../protocol/user.ts";
import type { Service } from "../run/run.ts";
import { newId } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TokenKind } from "../store/users.ts";
import { isWeak } from "./api_token.ts";
import { retireName } from "./retire.ts";
import { requireRole } from "./roles.ts";

const CODE_LIFE_MS = 10 * 60_000;

const DEFAULT_LIMITS: Record<UserRole, Pick<User, "budget" | "runs_per_hour">> = {
  owner: {},
  sudo: { runs_per_hour: 120 },
  user: { runs_per_hour: 30, budget: { per_run: 0.5, per_day: 1, per_month: 10 } },
};

export function allUsers({ settings, store }: { settings: Settings; store: Store }): User[] {
  const names = store.users.names();
  const listed = [...settings.users.filter(({ id }) => !names.get(id)?.vacant), ...store.users.all(), OWNER];
  return listed.filter((user, index) => listed.findIndex(({ id }) => id === user.id) === index).map((user) => ({
    ...DEFAULT_LIMITS[user.role],
    ...user,
    budget: { ...DEFAULT_LIMITS[user.role].budget, ...user.budget },
    platforms: { ...store.users.platformsOf(user.id), ...user.platforms },
  }));
}

/** The same service, giving commands as someone else. */
export function actingAs(service: Service, user: User): Service {
  return { ...withToolsOf(service, user.id), user };
}

/** For a command's `--user`. */
export function asUser(service: Service, id = service.user.id): Service {
  const user = service.userOf(id);
  if (!user) throw new NotFoundError(`There is no user "${id}". \`agentcore users\` lists them.`);
  return actingAs(service, user);
}

export function userOnPlatform(service: Service, platform: string, platformId: string): User | undefined {
  return allUsers(service).find((user) => user.platforms[platform] === platformId);
}

/** Where to reach a user. What is meant for the command line's owner goes to any owner who can be reached. */
export function platformIdOf(service: Service, id: string, platform: string): string | undefined {
  const owners = id === OWNER.id ? allUsers(service).filter((user) => user.role === "owner") : [];
  return [service.userOf(id), ...owners].map((user) => user?.platforms[platform]).find(Boolean);
}

export async function userWithToken(
  service: Service,
  token: string,
  kind: TokenKind = "token",
): Promise<User | undefined> {
  // Hashes are compared, so the time that it takes tells nothing of the token.
  const hash = await hashOf(token);
  const owners = service.settings.env.AGENTCORE_API_TOKEN;
  const isOwners = owners && !isWeak(owners) && hash === await hashOf(owners);
  const id = isOwners ? OWNER.id : service.store.users.redeem(kind, hash);
  return id === undefined ? undefined : service.userOf(id);
}

/** Links a platform id to the user whom the code was made for. A code works once. */
export async function pairUser(
  service: Service,
  code: string,
  platform: string,
  platformId: string,
): Promise<User | undefined> {
  const id = service.store.users.redeem("code", await hashOf(code.trim().toLowerCase()));
  if (id === undefined) return undefined;
  service.store.users.link(id, platform, platformId);
  return service.userOf(id);
}

export function listUsers(service: Service): User[] {
  requireRole(service, "owner", "Listing users");
  return allUsers(service);
}

export function addUser(service: Service, user: User): void {
  requireRole(service, "owner", "Adding a user");
  if (service.userOf(user.id)) throw new InputError(`There is a user "${user.id}" already.`);
  // The name may have been taken out of config.yaml, which leaves all that was stored under it.
  retireName(service, user.id);
  service.store.users.put(user);
}

export function removeUser(service: Service, id: string): void {
  managedUser(service, id);
  if (id === OWNER.id) throw new InputError("The command line's owner cannot be removed.");
  if (service.settings.users.some((user) => user.id === id)) throw new InputError(`Remove "${id}" from config.yaml.`);
  retireName(service, id);
}

/** Ends the user's tokens, codes and pairings. */
export function revokeUser(service: Service, id: string): void {
  service.store.users.revoke(managedUser(service, id).id);
}

/** Only its hash is kept, so it is shown once. */
export async function createToken(service: Service, id: string, kind: TokenKind = "token"): Promise<string> {
  const token = `ac_${crypto.getRandomValues(new Uint8Array(24)).toHex()}`;
  service.store.users.addCredential(kind, await hashOf(token), managedUser(service, id).id);
  return token;
}

export async function createPairingCode(service: Service, id: string): Promise<{ code: string; expiresAtMs: number }> {
  const [code, expiresAtMs] = [newId(), service.clock.now() + CODE_LIFE_MS];
  service.store.users.addCredential("code", await hashOf(code), managedUser(service, id).id, expiresAtMs);
  return { code, expiresAtMs };
}

function managedUser(service: Service, id: string): User {
  const users = listUsers(service);
  const user = users.find((user) => user.id === id);
  if (user) return user;
  const ids = users.map((user) => user.id);
  throw new NotFoundError(`There is no user "${id}".${didYouMean(id, ids) || ` The users are: ${ids.join(", ")}.`}`);
}

async function hashOf(secret: string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(secret))).toHex();
}

/** A run has the tools of the user who started it, whoever drives it. */
export function withToolsOf(service: Service, userId: string): Service {
  return { ...service, ...service.toolsFor(service, userId) };
}
