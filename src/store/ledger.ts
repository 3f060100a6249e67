import type { Account, Charge, Reservation, ReservationRequest } from "../protocol/cost.ts";
import { BudgetError } from "../base/errors.ts";
import type { Stage } from "../protocol/events.ts";
import { formatUsd } from "../base/text.ts";
import { dayOf } from "../base/time.ts";
import type { Clock } from "../base/wait.ts";
import type { Database } from "./database.ts";
import type { SqliteJournal } from "./journal.ts";
import type { Owners } from "./owners.ts";

/** What a model call is charged to. */
export interface Payer {
  run: string;
  user: string;
  project?: string;
  stage: Stage;
  node?: string;
  /** For a child run, the runs above it. The charge counts against their budgets too. */
  ancestors?: { run: string; node?: string }[];
}

export interface Caps {
  /** The run's own cap, then those of its ancestors. */
  runs: { run: string; usd: number }[];
  dayUsd: number;
  monthUsd: number;
  userDayUsd?: number;
  userMonthUsd?: number;
  /** Held back under every cap, so that there is always money left for the audit. */
  holdBackUsd: number;
  /** The run cannot be resumed, so an error must not suggest that. */
  final?: boolean;
}

type ReservedFor = Payer & { model: string };

/** One budget that a call must fit in, and how much of it is used. */
interface BudgetBalance {
  name: string;
  /** It is given a cap that would let the work go on. */
  remedy(enoughUsd: number): string;
  run?: string;
  capUsd: number;
  spentUsd: number;
  reservedUsd: number;
  heldUsd: number;
}

const RUN_AND_DESCENDANTS = `WITH RECURSIVE tree (id) AS (
  SELECT ? UNION SELECT runs.id FROM runs JOIN tree ON runs.delegator = tree.id
) SELECT id FROM tree`;

const WAIT_MS = 40;
const NO_USAGE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Money is reserved in the database before each call, so the caps hold across nodes, processes and restarts. */
export class Ledger {
  constructor(
    private readonly database: Database,
    private readonly journal: SqliteJournal,
    private readonly owners: Owners,
    private readonly clock: Clock,
  ) {}

  account(payer: Payer, caps: Caps): Account {
    return {
      reserve: async (request, signal) => {
        while (true) {
          signal.throwIfAborted();
          this.chargeAbandoned();
          const reservation = this.database.transaction(() => this.#tryReserve(payer, caps, request));
          if (reservation) return reservation;
          await this.clock.sleep(WAIT_MS, signal);
        }
      },
    };
  }

  /** The cost of a call whose process crashed is unknown, so its whole reservation is charged. */
  chargeAbandoned(): void {
    type ReservationRow = { id: number; owner: string; usd: number; call: string };
    for (const { id, owner, usd, call } of this.database.all<ReservationRow>("SELECT * FROM reservations")) {
      if (!this.owners.isAlive(owner)) this.#settle(id, JSON.parse(call), { usd, usage: NO_USAGE, estimated: true });
    }
  }

  /** Returns undefined if the call must wait for other calls to settle. Throws if a budget is used up. */
  #tryReserve(payer: Payer, caps: Caps, { model, minUsd, maxUsd }: ReservationRequest): Reservation | undefined {
    let usd = maxUsd;
    const balances = maxUsd > 0 ? this.#balances(payer, caps) : [];
    const unspent = (balance: BudgetBalance): number => balance.capUsd - balance.spentUsd - balance.heldUsd;
    const exhausted = balances.find((balance) => unspent(balance) < minUsd);
    if (exhausted) throw budgetError(exhausted, minUsd);
    for (const balance of balances) usd = Math.min(usd, unspent(balance));
    if (balances.some((balance) => unspent(balance) - balance.reservedUsd < usd)) return undefined;

    const call = { ...payer, model };
    const [{ id }] = this.database.all<{ id: number }>(
      "INSERT INTO reservations (run_id, owner, usd, call) VALUES (?, ?, ?, ?) RETURNING id",
      payer.run,
      this.owners.self(),
      usd,
      JSON.stringify(call),
    ) as [{ id: number }];
    return {
      usd,
      settle: (charge) => Promise.resolve(this.#settle(id, call, charge)),
      release: () => Promise.resolve(void this.#drop(id)),
    };
  }

  #balances({ user }: Payer, caps: Caps): BudgetBalance[] {
    const sum = (rows: string, ...values: (string | null)[]): number =>
      this.database.get<{ usd: number }>(`SELECT total(usd) AS usd FROM ${rows}`, ...values)?.usd ?? 0;
    const today = dayOf(this.clock.now());
    const thenResume = caps.final ? "" : `, then \`agentcore resume ${caps.runs.at(-1)?.run}\``;
    const periods = (of: string | null, dayUsd = Infinity, monthUsd = Infinity): BudgetBalance[] =>
      [
        { name: "Today's budget", setting: "per_day", since: today, capUsd: dayUsd },
        { name: "This month's budget", setting: "per_month", since: today.slice(0, 7), capUsd: monthUsd },
      ].filter(({ capUsd }) => capUsd < Infinity).map(({ name, setting, since, capUsd }) => ({
        name: of ? `${name} for ${of}` : name,
        remedy: () => `Raise ${of ? "that user's " : ""}budget.${setting} or wait${thenResume}.`,
        capUsd,
        heldUsd: caps.holdBackUsd,
        spentUsd: sum("daily_charges WHERE day >= ? AND user_id = coalesce(?, user_id)", since, of),
        reservedUsd: sum("reservations WHERE call ->> 'user' = coalesce(?, call ->> 'user')", of),
      }));
    return [
      ...caps.runs.map(({ run, usd }, index) => ({
        name: "The run's budget",
        run,
        remedy: (total: number) =>
          caps.final ? `Raise it with --budget ${total}.` : `Go on with \`agentcore resume ${run} --budget ${total}\`.`,
        capUsd: usd,
        // Only the top run is audited, so nothing is held back from a child's budget.
        heldUsd: index === caps.runs.length - 1 ? caps.holdBackUsd : 0,
        spentUsd: sum(`charges WHERE run_id IN (${RUN_AND_DESCENDANTS})`, run),
        reservedUsd: sum(`reservations WHERE run_id IN (${RUN_AND_DESCENDANTS})`, run),
      })),
      ...periods(null, caps.dayUsd, caps.monthUsd),
      ...periods(user, caps.userDayUsd, caps.userMonthUsd),
    ];
  }

  #drop(id: number): boolean {
    return this.database.run("DELETE FROM reservations WHERE id = ?", id) > 0;
  }

  #settle(id: number, call: ReservedFor, charge: Charge): void {
    const at = this.clock.now();
    const { usd, usage, estimated } = charge;
    this.database.transaction(() => {
      if (!this.#drop(id)) return;
      this.database.run(
        "INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?, ?, ?, NULL)",
        ...[call.run, at, dayOf(at), call.user, call.project ?? "", call.stage, call.model, usd, Number(estimated)],
        ...[usage.input + usage.cacheWrite, usage.cacheRead, usage.output].map(Math.round),
      );
      const { model, stage, ancestors = [] } = call;
      for (const { run, node } of [call, ...ancestors]) {
        this.journal.insert(run, { at, event: { type: "model.charged", node, model, stage, ...charge } });
      }
    });
  }
}

function budgetError({ name, remedy, run, capUsd, spentUsd, heldUsd }: BudgetBalance, minUsd: number): BudgetError {
  const held = heldUsd > 0 ? `, ${formatUsd(heldUsd)} is held back for the audit` : "";
  const enoughUsd = Math.ceil(2 * (spentUsd + heldUsd + minUsd) * 100) / 100;
  const state = spentUsd > 0 ? "reached" : "too small";
  return new BudgetError(
    `${name} of ${formatUsd(capUsd)} is ${state}: ${formatUsd(spentUsd)} is spent${held}, ` +
      `and the next call could cost ${formatUsd(minUsd)}. ${remedy(enoughUsd)}`,
    run,
  );
}
