import type { CommandOutline, Flag, Value } from "./outline.ts";

const PATHS = { files: ["-F"], folders: ["-a", "'(__fish_complete_directories)'"] };

export function fishScript(commands: CommandOutline[]): string {
  return `function __agentcore_in
  set -l command agentcore
  for word in (commandline -opc)[2..-1]
    contains -- "$command $word" ${commands.map(({ name }) => quote(name)).join(" ")}; or break
    set command "$command $word"
  end
  test $command = "$argv"
end
complete -c agentcore -e
complete -c agentcore -f
${commands.flatMap(rules).join("\n")}
`;
}

function rules({ name, flags, rest: { words, paths } }: CommandOutline): string[] {
  return [
    ...words.map(({ text, does }) => ["-a", text, "-d", quote(does)]),
    ...paths ? [PATHS[paths]] : [],
    ...flags.map(flagRule),
  ].map((rule) => `complete -c agentcore -n '__agentcore_in ${name}' ${rule.join(" ")}`);
}

function flagRule({ names, does, value }: Flag): string[] {
  const spellings = names.map((name) => name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`);
  return [...spellings, "-d", quote(does), ...value ? valueRule(value) : []];
}

function valueRule({ words, paths }: Value): string[] {
  if (paths) return [paths === "files" ? "-r" : "-x", ...PATHS[paths]];
  return ["-x", "-a", quote(words.map(({ text }) => text).join(" "))];
}

function quote(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}
