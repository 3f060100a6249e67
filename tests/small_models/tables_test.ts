import assert from "node:assert/strict";
import { testWithShell } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";

/** Each has the amounts 1200.5, -0.5 and 34. */
const SAVED = {
  plain: "item,amount\na,1200.5\nb,-0.5\nc,34\n",
  german: "\ufeffitem;Amount \r\na;1.200,50 €\r\nb;-0,50 €\r\nc;34\r\n",
  french: "sep=;\nitem;amount\na;1\u202f200,5\nb;−0,5\nc;34\n",
  accounts: 'item,amount\na,"$1,200.50"\nb,($0.50)\n\nc, 34\n',
  swiss: "item\tamount\na\t1'200.50\nb\t0.50-\nc\t３４\n",
  report: "Costs,\n,\nitem,amount\na,1200.5\nb,-0.5\nitem,amount\nc,34\nTotal,1234\n,\nExported today,\n",
  column: "amount\n1200,5\n-0,5\n34\n",
  index: ",item,amount\n0,a,1200.5\n1,b,-0.5\n2,c,34\n",
};

const CHECKS = `from agentcore_helpers import *
def total(path):
    try: return sum(row["amount"] for row in read_csv(path))
    except ValueError as error: return error
for encoding in ["utf-16", "cp1252"]:
    open(encoding + ".csv", "w", encoding=encoding).write(read_text("german.csv"))
print(*(total(path) for path in list_files()))
for text in ["a;amount\\nx;1,200", "a,amount\\nx,1\\ny,N/A", "a,amount\\nx,1\\ny,2\\nz,3,5", "a,amount\\nx,1\\ny,2\\nz,3"]:
    write_text("other/t.csv", text)
    print(total("other/t.csv"))
for path in ["german.csv", "report.csv"]:
    rows = read_csv(path)
    rows[2][list(rows[2])[1]] += 0.25
    write_csv(path, rows)
`;

slow(testWithShell)(
  "a table gives the same numbers however it was saved, or says what is unclear, and keeps its form",
  async () => {
    using site = await inProcess({
      files: Object.fromEntries(Object.entries(SAVED).map(([name, text]) => [`${name}.csv`, text])),
    });
    const run = await site.start([{ id: "a", tool: "run_code", args: { language: "python", code: CHECKS } }]);
    const [totals, ...others] = run.answer.split("\n");
    assert.deepEqual(totals.split(" "), Array(10).fill("1234.0"), run.error);
    [/'1,200'.*decimals or for thousands/, /'amount' has 'N\/A'/, /Row 4 .* more cells/, /^6\.0$/]
      .forEach((pattern, index) => assert.match(others[index], pattern));
    assert.match(site.workspace.read("german.csv"), /\r\na;1\.200,50 €\r\nb;-0,50 €\r\nc;34,25\r\n$/);
    assert.match(site.workspace.read("report.csv"), /^Costs,\n[^]*c,34\.25\nTotal,1234\.25\n,\nExported today,\n$/);
  },
);
