goal: Total the amounts in sales.csv by region and write totals.csv
nodes:
  - id: total
    tool: run_code
    args:
      language: typescript
      code: |
        function fail(problem: string): never {
          console.error(`sales.csv: ${problem}`);
          Deno.exit(1);
        }
        const text = new TextDecoder().decode(Deno.readFileSync("sales.csv")).replace(/\r\n?/g, "\n");
        if (/[\0\uFFFD]/.test(text)) fail("it is not UTF-8 text. Save it as CSV UTF-8.");

        // The header shows the separator. A cell in quotes may hold separators, line breaks and doubled quotes.
        const separator = /region"? *([,;\t|])|([,;\t|]) *"?region/i.exec(text)?.slice(1).join("") ?? ",";
        const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}\n]*))([${separator}\n])`, "g");
        const rows: string[][] = [[]];
        for (const [, quoted, plain, end] of `${text}\n`.matchAll(cell)) {
          rows.at(-1)!.push((quoted?.replaceAll('""', '"') ?? plain).trim());
          if (end === "\n") rows.push([]);
        }
        const column = (row: string[], name: string) => row.findIndex((title) => title.toLowerCase() === name);
        const header = rows.find((row) => column(row, "region") >= 0 && column(row, "amount") >= 0) ??
          fail('no row names the columns "region" and "amount".');

        // "1.200" could be read in two ways, so an amount has at most two decimals.
        const amounts = /^(-?)(\d+|\d{1,3}(?:,\d{3})+(?=\.)|\d{1,3}(?:\.\d{3})+(?=,))(?:[.,](\d\d?))?$/;
        const cents = new Map<string, number>();
        for (const [index, row] of rows.entries()) {
          if (index <= rows.indexOf(header) || row.join("") === "" || row.join() === header.join()) continue;
          const [region, amount = ""] = [row[column(header, "region")], row[column(header, "amount")]];
          if (row.length < header.findLastIndex(Boolean) + 1 || row.slice(header.length).join("")) {
            fail(`row ${index + 1} has ${row.length} cells, but the header has ${header.length}.`);
          }
          if (!region) fail(`row ${index + 1} has no region.`);
          const [, sign, whole, decimals = ""] = amounts.exec(amount) ??
            fail(`row ${index + 1} has the amount "${amount}". Write it like 1200.50.`);
          const key = region.normalize("NFKC").replace(/\.$/, "").toUpperCase();
          const value = Number(sign + whole.replace(/\D/g, "") + decimals.padEnd(2, "0"));
          cents.set(key, (cents.get(key) ?? 0) + value);
        }

        // The apostrophe keeps a spreadsheet from reading a name as a formula.
        const asCell = (name: string) => name.replace(/^[=+@-]/, "'$&").replaceAll('"', '""').replace(/.*[",\n].*/s, '"$&"');
        const lines = [...cents].sort().map(([region, total]) => `${asCell(region)},${(total / 100).toFixed(2)}\n`);
        Deno.writeTextFileSync("totals.csv", `region,total\n${lines.join("")}`);
    checks:
      - file: totals.csv
  - id: show
    tool: read_file
    args: { path: totals.csv }
    needs: [total]
    checks:
      - contains: EMEA,2250.00
