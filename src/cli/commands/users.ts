import { InputError } from "../../base/errors.ts";
import { formatUsd } from "../../base/text.ts";
import { runningDaemon } from "../../daemon/instance.ts";
import { OWNER, USER_ROLES, type UserRole } from "../../protocol/user.ts";
import { describeNoToken } from "../../service/daemon.ts";
import { UserId } from "../../service/inputs.ts";
import { addUser, createPairingCode, createToken, listUsers, removeUser, revokeUser } from "../../service/users.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { positiveInteger, usd } from "../flags.ts";
import { toned } from "../output.ts";

type AddUserFlags = {
  json?: boolean;
  role: UserRole;
  name?: string;
  perDay?: number;
  perMonth?: number;
  runsPerHour?: number;
};

export default function define(command: CliCommand): void {
  command.subcommand("list", "list the users", "--json", { isDefault: true }).handle(list).jsonFlag();
  command.subcommand("add", "add a user", "guest --role user --per-day 0.50").handle(add).jsonFlag().argument("<id>")
    .choiceFlag("--role <role>", "what they may do", USER_ROLES, "user")
    .option("--name <name>", "what to call them")
    .option("--per-day <usd>", "the most that they may spend in a day", usd)
    .option("--per-month <usd>", "the most that they may spend in a month", usd)
    .option("--runs-per-hour <n>", "the most runs that they may start in an hour", positiveInteger);
  command.subcommand("pair", "make a one-time code for the Telegram bot", "guest").handle(pair).jsonFlag()
    .argument("[id]", "default: you");
  command.subcommand("token", "make a token for the HTTP API", "guest").handle(token).jsonFlag()
    .argument("[id]", "default: you")
    .option("--mcp", "for an MCP client: it opens /mcp alone, and so can approve nothing");
  command.subcommand("revoke", "end a user's tokens and pairings", "guest").handle(revoke).argument("<id>");
  command.subcommand("remove", "remove a user", "guest").handle(remove).argument("<id>");
}

async function list({ terminal: { out }, flags, service }: CliInvocation): Promise<void> {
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

async function add({ terminal: { out }, args: [id = ""], flags, service }: CliInvocation<AddUserFlags>): Promise<void> {
  const problem = UserId.safeParse(id).error?.issues[0]?.message;
  if (problem) throw new InputError(`A user's id ${problem}.`);
  const { role, name, perDay: per_day, perMonth: per_month, runsPerHour: runs_per_hour } = flags;
  const opened = await service();
  addUser(opened, { id, name, role, platforms: {}, budget: { per_day, per_month }, runs_per_hour });
  if (flags.json) return out.json(opened.userOf(id));
  const commands = `\`agentcore users pair ${id}\` or \`agentcore users token ${id}\``;
  out.line(`Added ${id} as ${role}. Let them in with ${commands}.`);
}

async function remove({ terminal: { out }, args: [id = ""], service }: CliInvocation): Promise<void> {
  removeUser(await service(), id);
  out.line(`Removed ${id}. Their runs are kept.`);
}

async function revoke({ terminal: { out }, args: [id = ""], service }: CliInvocation): Promise<void> {
  revokeUser(await service(), id);
  out.line(`The tokens, codes and pairings of ${id} no longer work.`);
}

async function pair({ terminal: { out, err }, args: [id = OWNER.id], flags, service }: CliInvocation): Promise<void> {
  const { code, expiresAtMs } = await createPairingCode(await service(), id);
  if (flags.json) return out.json({ user: id, code, expires_at: new Date(expiresAtMs).toISOString() });
  const who = id === OWNER.id ? "" : `have ${id} `;
  out.lines([`Within ten minutes, ${who}send this to the Telegram bot:`, `/pair ${code}`]);
  const problem = whyBotIsSilent((await service()).settings.home);
  if (problem) err.line(toned("warning", problem));
}

/** The bot ignores a wrong code, so its silence would not tell the user that it is down. */
function whyBotIsSilent(home: string): string | undefined {
  const daemon = runningDaemon(home);
  if (!daemon) return "The bot cannot answer, because no daemon is running. Start it with: agentcore daemon install";
  const { ok = true, detail } = daemon.health.parts.telegram ?? {};
  if (detail === describeNoToken(home)) return `The bot is ${detail}`;
  return ok ? undefined : `The bot is not working. ${detail}`;
}

async function token(
  { terminal: { out, err }, args: [id = OWNER.id], flags, service }: CliInvocation<{ json?: boolean; mcp?: boolean }>,
): Promise<void> {
  const token = await createToken(await service(), id, flags.mcp ? "mcp" : "token");
  if (flags.json) return out.json({ user: id, token });
  out.line(token);
  err.line(`This token of ${id} is shown only now.`);
}
