import assert from "node:assert/strict";
import { checkPipelines } from "../../src/tools/shell/pipelines.ts";
import { PATH, testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

/** Each command, with its status and its output. */
const CASES = [
  ["python3 missing.py | sort > report.csv", 2, ""],
  ["cat missing | sort | uniq && echo next", 1, ""],
  ["echo a | (cat; exit 3) | cat || echo failed $?", 0, "a\nfailed 3\n"],
  ["(echo a; exit 4) | head -1", 4, "a\n"],
  ["nonesuch | wc -c >/dev/null", 127, ""],
  ["n=$(cat missing | sort)", 1, ""],
  ["set -e; false | cat; echo reached", 1, ""],
  ["set -e; { false; echo reached; } | cat", 1, ""],
  ["seq 900000 | head -1 && echo next", 0, "1\nnext\n"],
  ["set -eu; yes | cat | head -1; echo next", 0, "y\nnext\n"],
  ["python3 -c 'while True: print(1)' | head -1", 0, "1\n"],
  ["grep x file | sort && git diff --no-index --quiet file /dev/null | cat", 0, ""],
  ["echo file | xargs grep x | sort", 0, ""],
  ["for f in file; do [ -d $f ] && echo $f; done | sort", 0, ""],
  ["grep x missing | sort", 2, ""],
  ["cat file | grep x", 1, ""],
  ["if cat missing 2>&1 | grep -q missing; then echo found; fi; ! false | true", 1, "found\n"],
  ["cat <<E | sort -r # a | b\na|1\nb\nE\necho 'c|d' |\n  cat", 0, "b\na|1\nc|d\n"],
  ["case a in a|b) echo é😀 | cat;; esac; echo `echo x | cat` >|out", 0, "é😀\n"],
  ["f() { echo $1 | tr a b; }; f a | cat; (exit 5); echo $? $# | cat", 0, "b\n5 0\n"],
  ["exec 9>out; echo a | cat >&9; cat out", 0, "a\n"],
];

for (const shell of ["bash", "dash"]) {
  const test = testNeeding(`${shell}, Python and git`, works(shell, "-c", "command -v python3 && command -v git"));
  test(`${shell}: a failed part fails its pipeline, unless it was cut off or only found nothing`, () => {
    using folder = tempFolder({ file: "a\n" });
    for (const [command, status, output] of CASES) {
      const args = ["-c", checkPipelines(command)];
      const { code, stdout } = new Deno.Command(shell, { args, cwd: folder.path, env: { PATH } }).outputSync();
      assert.deepEqual([code, new TextDecoder().decode(stdout)], [status, output], command);
    }
  });
}

Deno.test("a command that is malformed, or that reads its pipelines' statuses, is left as it is", () => {
  for (const command of ["a | (b", "a | b; echo ${PIPESTATUS[0]}", "set +o pipefail; a | b", "a || b"]) {
    assert.equal(checkPipelines(command), command);
  }
});
