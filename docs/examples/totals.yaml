goal: Total the amounts in sales.csv by region and write totals.csv
nodes:
  - id: total
    tool: run_code
    args:
      language: typescript
      code: |
        const [, ...rows] = Deno.readTextFileSync("sales.csv").trim().split(/\r?\n/);
        const totals = new Map<string, number>();
        for (const row of rows) {
          const [, region, , amount] = row.split(",");
          totals.set(region, (totals.get(region) ?? 0) + Number(amount));
        }
        const lines = [...totals].sort().map(([region, total]) => `${region},${total.toFixed(2)}\n`);
        Deno.writeTextFileSync("totals.csv", `region,total\n${lines.join("")}`);
    checks:
      - file: totals.csv
  - id: show
    tool: read_file
    args: { path: totals.csv }
    needs: [total]
    checks:
      - contains: EMEA,2250.00
