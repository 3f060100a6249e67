/**
 * agentcore's own messages name commands and flags, and many are stored with the run. This names what the page has
 * in their place. It is not for answers, output or arguments, which are shown as they are.
 */
const REWORDINGS: [RegExp, string][] = [
  [/ --force overrides this\./g, ""],
  [/Go on with `agentcore resume \w+ --budget [\w.]+`/g, "Enter a new budget and press Resume"],
  [/Raise it with --budget \w+(\.\d+)?/g, "Start it again with a higher budget"],
  [/waits for `agentcore resume \w+`/g, "waits for you to press Resume"],
  [/`agentcore resume \w+`/g, "press Resume"],
  [/`agentcore undo \w+` brings it back/g, "“Undo the undo” brings it back"],
  [/`agentcore undo (\w+)`/g, "press Undo on run $1"],
  [/`agentcore cancel (\w+)`/g, "press Cancel on run $1"],
  [/`agentcore (?:runs|schedule list)` lists them/g, "Home lists them"],
  [/`agentcore show \w+` lists/g, "The Result tab lists"],
  [/agentcore show \w+ --plan/g, "see the plan's graph"],
  [/ \(--max-(?:steps|tool-calls|model-calls)\)| \(--(?:timeout|read-only|answer TEXT)\)/g, ""],
  [/\(--no-audit\)/g, "(the audit was turned off)"],
  [/\(--(?:yes|allow-host|allow \S+)\)/g, "(in advance)"],
  [/, unless you give --allow \S+/g, ""],
  [/run with --allow-host (\S+)/g, "add $1 to allow_hosts in config.yaml"],
  [/granted with --allow-host/g, "in the grant"],
  [/(allow_hosts in config\.yaml), or(?: --allow-host \S+)+/g, "$1"],
  [/, or(?: --allow-host \S+)+/g, ", or a place in allow_hosts in config.yaml"],
  [/Leave out --read-only, or approve writing/g, "Start one that may write"],
  [/which --read-only rules out/g, "but the run is read-only"],
  [/with --project\b/g, "in the Project field"],
  [/give --project and --command/g, "fill in the Project field"],
  [
    /Run from the task's own folder, or say --workspace (.+)/g,
    "Name the task's own folder, or $1, in the Folder field",
  ],
  [/Attach one with --file PATH/g, "Only the command line can attach one"],
  [/needs --file PATH/g, "needs a file, which only the command line can attach"],
  [/Use --prompt, or add --tool/g, "Change “Run it as”"],
  [/ or --(?:base-url|model)\)/g, ")"],
  [/with --base-url/g, "in OPENAI_BASE_URL"],
  [/with --sandbox\b/g, "in config.yaml"],
];

export function inPageWords(message: string): string {
  return REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
}

/** For a line of a plan. The indented ones are arguments and prompts, which must be approved as they are. */
export function termsInPageWords(line: string): string {
  const isOurs = !line.startsWith(" ") || /^ +\(the rest: agentcore show \w+ --plan\)$/.test(line);
  return isOurs ? inPageWords(line) : line;
}
