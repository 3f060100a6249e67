import type { ReactNode } from "react";
import { printable } from "../../../base/terminal_text.ts";
import { count, formatUsd } from "../../../base/text.ts";
import { DAY_MS } from "../../../base/time.ts";
import type { Grouping } from "../../../service/history.ts";
import { api } from "../api.ts";
import { Dotted } from "../parts.tsx";
import { useDraft } from "../use_draft.ts";
import { useLoaded } from "../use_loaded.ts";
import { Panel } from "./panel.tsx";

const SHOWN_ROWS = 8;
const PERIOD_DAYS = { "Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30 };
const GROUPINGS: Grouping[] = ["job", "model", "project", "day"];

export function Spending(): ReactNode {
  const [days, setDays] = useDraft("spending/days", 1);
  const [by, setBy] = useDraft<Grouping>("spending/by", "job");
  const load = (): ReturnType<typeof api.cost> => api.cost(by, new Date(Date.now() - days * DAY_MS).toISOString());
  const { data, error } = useLoaded(load, [days, by], { live: true });
  const rows = (data?.by === "day" ? data.rows.toReversed() : data?.rows) ?? [];
  const most = Math.max(...rows.map(({ usd }) => usd));
  const rest = rows.slice(SHOWN_ROWS);

  return (
    <Panel title="Spending" error={error}>
      <div className="filters">
        <select aria-label="Period" value={days} onChange={({ target }) => setDays(Number(target.value))}>
          {Object.entries(PERIOD_DAYS).map(([name, days]) => <option key={name} value={days}>{name}</option>)}
        </select>
        <select aria-label="Group by" value={by} onChange={({ target }) => setBy(target.value as Grouping)}>
          {GROUPINGS.map((name) => <option key={name} value={name}>By {name}</option>)}
        </select>
      </div>
      {data && (
        <p>
          <strong className="total">{formatUsd(data.total_usd)}</strong>
          <Dotted
            items={[
              count(rows.reduce((sum, { calls }) => sum + calls, 0), "model call"),
              rows.some((row) => row.estimated) && "partly estimated",
            ]}
          />
        </p>
      )}
      {rows.slice(0, SHOWN_ROWS).map(({ key, usd }) => (
        <div key={key} className="spent">
          <span>{printable(key) || `no ${data?.by}`}</span>
          <span>{formatUsd(usd)}</span>
          <div className="share">
            <div style={{ width: `${most > 0 ? 100 * usd / most : 0}%` }} />
          </div>
        </div>
      ))}
      {rest.length > 0 && (
        <div className="spent quiet">
          <span>{rest.length} more</span>
          <span>{formatUsd(rest.reduce((sum, { usd }) => sum + usd, 0))}</span>
        </div>
      )}
    </Panel>
  );
}
