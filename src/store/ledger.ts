import type { Account, Charge, Reservation, ReservationRequest } from "../protocol/cost.ts";
import { BudgetError } from "../protocol/errors.ts";
import type { Stage } from "../protocol/events.ts";
import { formatUsd } from "../protocol/text.ts";
import { dayOf } from "../protocol/time.ts";
import type { Clock } from "../protocol/wait.ts";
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
  /** The runs of which it is a sub-agent, and which count the charge as theirs too. */
  ancestors?: { run: string; node?: string }[];
}

export interface Caps {
  /** The run's own cap, then those of its ancestors. */
  runs: { run: string; usd: number }[];
  dayUsd: number;
  monthUsd: number;
  userDayUsd?: number;
  userMonthUsd?: number;
  /** Kept free under every cap, so that the work cannot leave its audit unpaid. */
  holdBackUsd: number;
  /** The run cannot be resumed, so no remedy may say so. */
  final?: boolean;
}

type Call = Payer & { model: string };

interface Room {
  name: string;
  remedy: string;
  run?: string;
  capUsd: number;
  spentUsd: number;
  reservedUsd: number;
  heldUsd: number;
}

const WITH_SUB_AGENTS = `WITH RECURSIVE tree (id) AS (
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

  /** Nobody knows what a call cost whose process died, so it is charged all that it reserved. */
  chargeAbandoned(): void {
    type Row = { id: number; owner: string; usd: number; call: string };
    for (const { id, owner, usd, call } of this.database.all<Row>("SELECT * FROM reservations")) {
      if (!this.owners.isAlive(owner)) this.#settle(id, JSON.parse(call), { usd, usage: NO_USAGE, estimated: true });
    }
  }

  /** Returns nothing while only other reservations are in the way. */
  #tryReserve(payer: Payer, caps: Caps, { model, minUsd, maxUsd }: ReservationRequest): Reservation | undefined {
    let usd = maxUsd;
    const rooms = maxUsd > 0 ? this.#rooms(payer, caps) : [];
    const unspent = (room: Room): number => room.capUsd - room.spentUsd - room.heldUsd;
    const full = rooms.find((room) => unspent(room) < minUsd);
    if (full) throw refusal(full, minUsd);
    for (const room of rooms) usd = Math.min(usd, unspent(room));
    if (rooms.some((room) => unspent(room) - room.reservedUsd < usd)) return undefined;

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

  #rooms({ user }: Payer, caps: Caps): Room[] {
    const sum = (rows: string, ...values: (string | null)[]): number =>
      this.database.get<{ usd: number }>(`SELECT total(usd) AS usd FROM ${rows}`, ...values)?.usd ?? 0;
    const today = dayOf(this.clock.now());
    const thenResume = caps.final ? "" : `, then \`agentcore resume ${caps.runs.at(-1)?.run}\``;
    const period = (
      name: string,
      setting: string,
      since: string,
      capUsd = Infinity,
      of: string | null = null,
    ): Room => ({
      name: of ? `${name} for ${of}` : name,
      remedy: `Raise ${of ? "that user's " : ""}budget.${setting} or wait${thenResume}.`,
      capUsd,
      heldUsd: caps.holdBackUsd,
      spentUsd: sum("daily_charges WHERE day >= ? AND user_id = coalesce(?, user_id)", since, of),
      reservedUsd: sum("reservations WHERE call ->> 'user' = coalesce(?, call ->> 'user')", of),
    });
    return [
      ...caps.runs.map(({ run, usd }, index) => ({
        name: "The run's budget",
        run,
        remedy: caps.final ? "Raise it with --budget USD." : `Go on with \`agentcore resume ${run} --budget USD\`.`,
        capUsd: usd,
        // The audit is the first run's, and is not paid from a sub-agent's share.
        heldUsd: index === caps.runs.length - 1 ? caps.holdBackUsd : 0,
        spentUsd: sum(`charges WHERE run_id IN (${WITH_SUB_AGENTS})`, run),
        reservedUsd: sum(`reservations WHERE run_id IN (${WITH_SUB_AGENTS})`, run),
      })),
      period("Today's budget", "per_day", today, caps.dayUsd),
      period("This month's budget", "per_month", today.slice(0, 7), caps.monthUsd),
      period("Today's budget", "per_day", today, caps.userDayUsd, user),
      period("This month's budget", "per_month", today.slice(0, 7), caps.userMonthUsd, user),
    ];
  }

  #drop(id: number): boolean {
    return this.database.run("DELETE FROM reservations WHERE id = ?", id) > 0;
  }

  #settle(id: number, call: Call, charge: Charge): void {
    const at = this.clock.now();
    const { usd, usage, estimated } = charge;
    this.database.transaction(() => {
      if (!this.#drop(id)) return;
      this.database.run(
        "INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?, ?, ?)",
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

function refusal({ name, remedy, run, capUsd, spentUsd, heldUsd }: Room, minUsd: number): BudgetError {
  const held = heldUsd > 0 ? `, ${formatUsd(heldUsd)} is held back for the audit` : "";
  return new BudgetError(
    `${name} of ${formatUsd(capUsd)} is reached: ${formatUsd(spentUsd)} is spent${held}, ` +
      `and the next call could cost ${formatUsd(minUsd)}. ${remedy}`,
    run,
  );
}
