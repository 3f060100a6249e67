import assert from "node:assert/strict";
import { tempFolder } from "../support/temp.ts";
import { read } from "./manual.ts";

async function totalsOf(csv) {
  using folder = tempFolder();
  folder.write("sales.csv", csv);
  folder.write("main.ts", /code: \|\n([^]*?)\n {4}checks/.exec(read("docs/examples/totals.yaml"))[1]);
  const args = ["run", "--no-config", "-RW", "main.ts"];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: folder.path }).output();
  return success ? folder.read("totals.csv") : new TextDecoder().decode(stderr);
}

Deno.test("the first example reads a file as people save it, or names the cause", async () => {
  const totals = "region,total\nEMEA,1201.00\n";
  const cases = [
    ['product,region,amount\n\n"Bolt, 2"" long",EMEA,"1,200.50"\n,,\n"Two\nlines", emea ,0.5', totals],
    ["\uFEFFSales, 2026\r\n\r\nAmount;Region\r\n1.200,50;EMEA\r\n0,50;EMEA\r\n", totals],
    ["region,amount\nEMEA,1.200\n", 'sales.csv: row 2 has the amount "1.200". Write it like 1200.50.\n'],
    ["region,amount\nEMEA,1,200.50\n", "sales.csv: row 2 has 3 cells, but the header has 2.\n"],
  ];
  assert.deepEqual(await Promise.all(cases.map(([csv]) => totalsOf(csv))), cases.map(([, expected]) => expected));
});
