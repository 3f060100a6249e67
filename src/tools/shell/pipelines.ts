/**
 * Makes a pipeline fail when one of its parts does. `set -o pipefail` would also fail `yes | head` and a `grep` with no
 * match, and not every shell has it. So each part is wrapped to report its status, and a last one judges the reports.
 */
import { type Command, parse, type Pipeline } from "unbash";

/** These exit with 1 to say "no", and with more for an error. */
const ANSWERS = /^(z|bz|xz|e|f|p|rip)?grep$|^(rg|ag|ack|diff|cmp|test|\[|which)$/;
/** These give the status of a command among their arguments. */
const WRAPPERS = /^(git|xargs|find|env|command|timeout|nice|time)$/;

/** The fields that all nodes of the syntax tree may have. */
interface ShellNode {
  type?: string;
  text?: string;
  errors?: readonly unknown[];
}

/** The same command, with its lines where they were. One that looks at its pipelines itself is left as it is. */
export function checkPipelines(command: string): string {
  if (/pipefail|PIPESTATUS|lastpipe/.test(command)) return command;
  const nodes = nodesIn(parse(command), isLeftAlone);
  const pipelines = nodes.filter((node): node is Pipeline => node.type === "Pipeline" && isPiped(node as Pipeline));
  const [reports, output] = [..."9876543"].filter((digit) =>
    !new RegExp(`\\b${digit}[<>]|[<>]&${digit}`).test(command)
  );
  // The shell gives the better message for a command that cannot be parsed.
  if (pipelines.length === 0 || !output || nodes.some(({ errors }) => errors?.length)) return command;

  const edits = pipelines.flatMap(({ commands, operators }) =>
    commands.flatMap((part, index): [number, string][] => {
      const isLast = index === commands.length - 1;
      const start = `${index === 0 ? "{ { " : ""}( _part ${index + 1} ${harmlessStatuses(part, isLast)} && :; ( `;
      const end = ` ) ${isLast ? `>&${output} ` : ""}${
        operators[index] === "|&" ? "2>&1 " : ""
      }${reports}>&- ${output}>&- )`;
      const next = isLast ? `; } ${reports}>&1 | _judge ${index + 1}; } ${output}>&1` : ` | _relay ${index + 1}`;
      return [[part.pos, start], [part.end, end + next]];
    })
  );
  let result = command;
  for (const [at, text] of edits.sort(([a], [b]) => b - a)) result = result.slice(0, at) + text + result.slice(at);
  return functions(reports!) + result;
}

/**
 * `_part` reports a status as its subshell exits, and keeps `$?` for the command. `_relay` passes the output on, and
 * fails only if the next part stopped reading, which excuses however the writer then died. `_judge` gives the status
 * of the last part that failed.
 */
function functions(reports: string): string {
  return `_part() { set -- "$1" "$2" "$?"; trap "echo $1 \\$? $2 >&${reports}" EXIT; return "$3"; };
    _relay() { command -p cat -u 2>/dev/null || echo "$1 cut" >&${reports}; };
    _judge() { set +eu; IFS=' '; _all=;
      while read -r _n _status _harmless; do
        case ",0,$_harmless," in *",$_status,"*) ;; *) _all="$_all $_n:$_status";; esac;
      done;
      _n=$1;
      while [ "$_n" -gt 0 ]; do
        case "$_all " in *" $_n:cut "*) ;; *" $_n:"*)
          _status=\${_all##* $_n:}; _status=\${_status%% *};
          [ "$_n" = "$1" ] || echo "Part $_n of a pipeline failed with status $_status." >&2;
          return "$_status";;
        esac;
        _n=$((_n - 1));
      done; }; `.replace(/\n +/g, " ");
}

const isPiped = ({ commands }: Pipeline): boolean => commands.length > 1;

/** A condition asks only what its last part says. Inside backticks, quoting follows other rules. */
function isLeftAlone(node: ShellNode, field: string): boolean {
  const isNegated = node.type === "Pipeline" && (node as Pipeline).prefixes.some(({ type }) => type === "Negation");
  return field === "clause" || isNegated || node.type === "HereDoc" ||
    (node.type === "CommandExpansion" && node.text!.startsWith("`"));
}

/** Besides 0. The status 141 is that of a broken pipe, and xargs turns its command's 1 into 123. */
function harmlessStatuses(part: ShellNode, isLast: boolean): string {
  if (isLast) return "0";
  const answers = nodesIn(part, (node) => node.type === "Word").some((node) => {
    if (node.type !== "Command") return node.type === "TestCommand";
    const { name, suffix } = node as Command;
    const program = name?.value.split("/").pop() ?? "";
    const words = WRAPPERS.test(program) ? suffix.map((word) => (word as ShellNode).text ?? "") : [program];
    return words.some((word) => ANSWERS.test(word));
  });
  return answers ? "1,123,141" : "141";
}

function nodesIn(root: ShellNode, skip: (node: ShellNode, field: string) => boolean): ShellNode[] {
  const nodes = [root];
  for (const node of nodes) {
    // The parser works out some fields only when they are asked for, and `toJSON` lists those too.
    for (const [field, value] of Object.entries((node as { toJSON?(): object }).toJSON?.() ?? node)) {
      for (const child of [value].flat()) {
        if (child && typeof child === "object" && !skip(child, field)) nodes.push(child);
      }
    }
  }
  return nodes;
}
