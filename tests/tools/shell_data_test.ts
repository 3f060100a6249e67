import assert from "node:assert/strict";
import * as fc from "fast-check";
import { bindShellData, PARAMETER, shellPlaceholders } from "../../src/tools/shell/shell_data.ts";
import { ToolError } from "../../src/base/errors.ts";
import { REFERENCE } from "../../src/protocol/plan.ts";
import { testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const bind = (command, value) => bindShellData(command, REFERENCE, ([, id]) => id === "v" ? value : undefined);

function run(shell, script) {
  using folder = tempFolder({ script });
  const env = { PATH: "/usr/bin:/bin", LC_ALL: "C.UTF-8", HOME: folder.path };
  const { stdout, stderr } = new Deno.Command(shell, { args: ["script"], cwd: folder.path, clearEnv: true, env })
    .outputSync();
  assert.equal(new TextDecoder().decode(stderr), "", script.slice(0, 2000));
  assert.ok(!folder.has("ran"), "the value was run");
  return new TextDecoder().decode(stdout);
}

/** Each command, and what it prints with V for the value. `p` brackets each of its arguments. */
const PRINT = `p() { printf '<%s>' "$@"; }\n`;
const PORTABLE = [
  ["p {{v}}", "<V>"],
  ["p a{{v}}b {{v}}{{v}}", "<aVb><VV>"],
  ["p '{{v}}' 'a \" {{v}} $b'", '<V><a " V $b>'],
  [`p "{{v}}" "it's \\" {{v}}"`, `<V><it's " V>`],
  ["p \\' {{v}} \\\" {{v}}", "<'><V><\"><V>"],
  ['x=1; p $x{{v}} "$x{{v}}"', "<1V><1V>"],
  ["p ${{v}} \"${{v}}\" '${{v}}' \\${{v}}", "<$V><$V><$V><$V>"],
  ["p \\{{v}} \"\\{{v}}\" '\\{{v}}' \\\\{{v}}", "<V><\\V><\\V><\\V>"],
  [`p "$(p {{v}} '{{v}}' "{{v}}") {{v}}"`, "<<V><V><V> V>"],
  [`p "$(p "$( (p '{{v}}') )" ")") {{v}}"`, "<<<V>><)> V>"],
  [`p "$(case a in a) p '{{v}}';; (b) :;; esac) {{v}}"`, "<<V> V>"],
  ['x=`p {{v}} \'{{v}}\' "{{v}}" ${{v}}`; p "$x"', "<<V><V><V><$V>>"],
  ['p "`p \\"{{v}}\\" {{v}}` {{v}}"', "<<V><V> V>"],
  ['x=`y=\\`p {{v}} ${{v}}\\`; p "$y"`; p "$x"', "<<<V><$V>>>"],
  [`p \${no:-{{v}}} "\${no:-{{v}}}" "\${no:-'{{v}}'}" \${no:-'{{v}}'} "\${no:-"{{v}}"}"`, "<V><V><'V'><V><V>"],
  ['x={{v}}end; p "${x#{{v}}}"', "<end>"],
  ["p $((1 << 2)) a#b {{v}} # it's {{v}}\np {{v}}", "<4><a#b><V><V>"],
  ["p {{v}}>out; cat out", "<V>"],
  ['for x in {{v}}; do p "$x"; done', "<V>"],
  ["cat <<EOF\n{{v}}\n'{{v}}' \"{{v}}\" $(p '{{v}}') ${{v}}\nEOF\np {{v}}", "V\n'V' \"V\" <V> $V\n<V>"],
  ["cat <<'EOF'\n{{v}}\n$x `y` \\{{v}} \\\nEOF\np {{v}}", "V\n$x `y` \\V \\\n<V>"],
  ['cat <<-"THE END"; cat <<\\B; p {{v}}\n\tEND\n\t{{v}}\n\tTHE END\nit\'s\nB\np {{v}}', "END\nV\nit's\n<V><V>"],
  ["p \"$(cat <<'EOF'\n{{v}}.\nEOF\n)\" {{v}}", "<V.><V>"],
  [`sh -c 'printf "<%s>" "$1"' sh {{v}}`, "<V>"],
  ["_data1=mine; p {{v}} $_data1 {{other}}", "<V><mine><{{other}}>"],
];
const BASH_ONLY = [
  ["p $'a\\t\\'{{v}}\\n'", "<a\t'V\n>"],
  ["cat <<< {{v}}; cat <(p '{{v}}')", "V\n<V>"],
  ['a=({{v}} "{{v}}"); p "${a[@]}"', "<V><V>"],
  ["[[ {{v}} == {{v}} && 1 -eq 1 ]] && ((1 < 2)) && p {{v}}", "<V>"],
];

const PIECES = [
  ..."'\"`\\$ \t\n\r*?~#;&|<>(){}[]!=-%\x01\x7fé世😀",
  ...["$(touch ran)", "`touch ran`", "; touch ran", "a[$(touch ran)]", "\nEOF\ntouch ran\n", "{{v}}", "$&", "$HOME"],
];
const values = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));

for (const [shell, cases] of [["bash", [...PORTABLE, ...BASH_ONLY]], ["dash", PORTABLE]]) {
  const test = testNeeding(shell, works(shell, "-c", ":"));

  test(`in ${shell}, any value stays one word of data in any quoting`, () => {
    const commands = cases.map(([command]) => `${command}\nprintf '\\0'`).join("\n");
    const property = fc.property(values, (value) => {
      const printed = run(shell, bind(PRINT + commands, value)).split("\0");
      cases.forEach(([command, expected], index) => {
        assert.deepEqual([command, printed[index]], [command, expected.split("V").join(value)]);
      });
    });
    const examples = [[""], ["plain"], ["EOF"], ["2"], ["done"], ["-n"], ["*"], [PIECES.join("")]];
    return fc.assert(property, { seed: 7, numRuns: 30, examples });
  });

  test(`in ${shell}, a value of megabytes arrives whole`, () => {
    const value = `a line that is long enough to be ordinary, with a quote ' and $(touch ran)\n`.repeat(30_000);
    assert.ok(run(shell, bind(`printf %s '{{v}}'; cat <<'EOF'\n{{v}}\nEOF`, value)) === `${value}${value}\n`);
  });
}

testNeeding("bash", works("bash", "-c", ":"))("arithmetic takes only numbers", () => {
  for (
    const command of [
      "echo $(( {{v}} ))",
      'echo "$(( ("{{v}}") ))"',
      "echo $[{{v}}]",
      "(( x = {{v}} )); echo $x",
      "for ((i = {{v}}; i < 3; i++)); do echo $i; done",
      "if [[ a == a && {{v}} -gt 1 ]]; then echo 2; fi",
      "[[ 2 -eq '{{v}}' ]] && echo 2",
      "let x={{v}}; echo $x",
      "declare -i x={{v}}; echo $x",
      "x=012; echo ${x:{{v}}}",
      "a=(0 1 2); echo ${a[{{v}}]}",
      "a[{{v}}]=x; echo ${!a[@]}",
      "cat <<EOF\n$(({{v}}))\nEOF",
    ]
  ) {
    assert.equal(run("bash", bind(command, "  2")), "2\n");
    assert.throws(() => bind(command, "a[$(touch ran)]"), /\{\{v\}\} is used in shell arithmetic/, command);
    assert.throws(() => bind(command, "name"), ToolError);
  }
  assert.equal(run("bash", bind("echo $(( $(printf %s {{v}} | wc -c) + 1 ))", "a b")), "4\n");
});

Deno.test("a script for a second shell takes only plain words", () => {
  for (const command of ["eval echo {{v}}", "sh -c 'echo {{v}}'", `env /bin/bash -e -lc "echo '{{v}}'"`]) {
    assert.throws(() => bind(command, "a; touch ran"), /another shell.*as an argument/);
    assert.equal(bind(command, "EMEA"), command.replace("{{v}}", "EMEA"));
  }
});

Deno.test("a plain value goes in as it is, and any other is assigned once", () => {
  assert.equal(bind("report --region={{v}} '{{v}}.csv'", "EMEA"), "report --region=EMEA 'EMEA.csv'");
  assert.equal(bind("cp {{v}} {{v}}.bak", "a b"), `_data1='a b'\ncp "\${_data1}" "\${_data1}".bak`);
});

Deno.test("what no shell can carry is refused", () => {
  assert.throws(() => bind("echo {{v}}", "a\0b"), /\{\{v\}\} holds a NUL/);
  assert.throws(() => bind("echo \0 {{v}}", "a"), /command holds a NUL/);
  assert.throws(() => bind("cat <<{{v}}\n", "a"), /delimiter/);
  assert.throws(() => bind("$(".repeat(100_000) + "{{v}}", "a"), /limit of 100 levels/);
});

Deno.test("a broken command is left for the shell to report", () => {
  const pieces = fc.constantFrom(..."'\"`\\$(){}[]#\n ;", "$(", "${", "<<", "<<'E'", "E", "case ", "{{v}}", "{{v}}");
  const property = fc.property(fc.array(pieces, { maxLength: 10 }), (command) => {
    try {
      assert.ok(!bind(command.join(""), "a b").includes("\0"));
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
    }
  });
  return fc.assert(property, { seed: 7, numRuns: 5000 });
});

Deno.test("a project command's parameters are told from other braces", () => {
  const command = `run {b} '{a}' {user}@{host} {b} -d '{"n":{n}}' "LIKE '%{q}%'"`;
  assert.deepEqual(shellPlaceholders(command), ["b", "a", "user", "host", "n", "q"]);
  const foreign = "echo ${HOME} {a,b} {1..3} \\{x} {{id}}; find -exec x {} +; awk '{print} {print $1} /a/{next}'; " +
    "git log @{u} HEAD^{tree}; curl -w '%{http_code}'; grep -P '\\p{L}{2}'";
  assert.deepEqual(shellPlaceholders(foreign), []);
  assert.equal(bindShellData("go {to} ${to}", PARAMETER, () => "Oslo"), "go Oslo ${to}");
});
