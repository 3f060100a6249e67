import { UserId } from "../../config/config_schema.ts";
import { InputError } from "../../protocol/errors.ts";
import { formatUsd } from "../../protocol/text.ts";
import { OWNER, type UserRole } from "../../protocol/user.ts";
import { addUser, createPairingCode, createToken, listUsers, removeUser, revokeUser } from "../../service/users.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

type AddFlags = {
  json?: boolean;
  role: UserRole;
  name?: string;
  perDay?: number;
  perMonth?: number;
  runsPerHour?: number;
};

export async function list({ terminal: { out }, flags, service }: Invocation): Promise<void> {
  const users = listUsers(await service());
  if (flags.json) return out.json(users);
  out.table([
    ["USER", "NAME", "ROLE", "A DAY", "RUNS AN HOUR", "PLATFORMS"].map((title) => toned("heading", title)),
    ...users.map(({ id, name = "", role, budget, runs_per_hour, platforms }) => [
      id,
      name,
      role,
      budget?.per_day === undefined ? "" : formatUsd(budget.per_day),
      String(runs_per_hour ?? ""),
      Object.entries(platforms).map(([platform, id]) => `${platform} ${id}`).join(", "),
    ]),
  ]);
}

export async function add({ terminal: { out }, args: [id = ""], flags, service }: Invocation<AddFlags>): Promise<void> {
  const problem = UserId.safeParse(id).error?.issues[0]?.message;
  if (problem) throw new InputError(`A user's id ${problem}.`);
  const { role, name, perDay: per_day, perMonth: per_month, runsPerHour: runs_per_hour } = flags;
  const opened = await service();
  addUser(opened, { id, name, role, platforms: {}, budget: { per_day, per_month }, runs_per_hour });
  if (flags.json) return out.json(opened.userOf(id));
  const ways = `\`agentcore users pair ${id}\` or \`agentcore users token ${id}\``;
  out.line(`Added ${id} as ${role}. Let them in with ${ways}.`);
}

export async function remove({ terminal: { out }, args: [id = ""], service }: Invocation): Promise<void> {
  removeUser(await service(), id);
  out.line(`Removed ${id}. Their runs are kept.`);
}

export async function revoke({ terminal: { out }, args: [id = ""], service }: Invocation): Promise<void> {
  revokeUser(await service(), id);
  out.line(`The tokens, codes and pairings of ${id} no longer work.`);
}

export async function pair({ terminal: { out }, args: [id = OWNER.id], flags, service }: Invocation): Promise<void> {
  const { code, expiresAtMs } = await createPairingCode(await service(), id);
  if (flags.json) return out.json({ user: id, code, expires_at: new Date(expiresAtMs).toISOString() });
  const who = id === OWNER.id ? "" : `have ${id} `;
  out.lines([`Within ten minutes, ${who}send this to the Telegram bot:`, `/pair ${code}`]);
}

export async function token(
  { terminal: { out, err }, args: [id = OWNER.id], flags, service }: Invocation<{ json?: boolean; mcp?: boolean }>,
): Promise<void> {
  const token = await createToken(await service(), id, flags.mcp ? "mcp" : "token");
  if (flags.json) return out.json({ user: id, token });
  out.line(token);
  err.line(`This token of ${id} is shown only now.`);
}
