# The plan in the pictures. It runs beside docs/examples/sales.csv and a file named draft.md.
goal: Write the January sales report and remove the old draft
nodes:
  - id: rows
    tool: shell
    args: { command: "tail -n +2 sales.csv > rows.csv" }
  - id: regions
    tool: shell
    args: { command: "awk -F, '{t[$2]+=$4} END {for (k in t) print k, t[k]}' rows.csv | sort" }
    needs: [rows]
    checks:
      - contains: EMEA 2250
  - id: products
    tool: shell
    args: { command: "awk -F, '{t[$3]+=$4} END {for (k in t) print k, t[k]}' rows.csv | sort" }
    needs: [rows]
  - id: report
    tool: write_file
    args: { path: report.md, content: "# January\n\n{{regions}}\n\n{{products}}\n" }
    checks:
      - file: report.md
  - id: tidy
    tool: delete_file
    args: { path: draft.md }
    needs: [report]
  - id: show
    tool: read_file
    args: { path: report.md }
    needs: [tidy]
