import { shellWord } from "../../base/text.ts";
import type { CommandOutline, Flag, Value } from "./outline.ts";

const PATHS = { files: "_files", folders: "_files -/" };

/** It works both when it is sourced and as a file `_agentcore` on fpath. */
export function zshScript(commands: CommandOutline[]): string {
  return `#compdef agentcore
_agentcore() {
  local command=agentcore context state state_descr line
  local -a offered
  local -A opt_args
  while (( CURRENT > 2 )); do
    case "$command $words[2]" in
      ${commands.map(({ name }) => shellWord(name)).join("|")}) command+=" $words[2]"; shift words; (( CURRENT-- )) ;;
      *) break ;;
    esac
  done
  case $command in
${commands.map(branch).join("\n")}
  esac
}
if [[ $funcstack[1] == _agentcore ]]; then _agentcore "$@"; else compdef _agentcore agentcore; fi
`;
}

function branch({ name, flags, rest: { words, paths } }: CommandOutline): string {
  const offered = words.map(({ text, does }) => shellWord(does ? `${text}:${does}` : text)).join(" ");
  const specs = [...flags.flatMap(flagSpecs), "*: :->rest"].map(shellWord).join(" \\\n        ");
  return `    ${shellWord(name)})
      offered=(${offered})
      _arguments -S ${specs} && return
      [[ -n $state ]] && { _describe argument offered${paths ? ` || ${PATHS[paths]}` : ""} } ;;`;
}

function flagSpecs({ names, does, value }: Flag): string[] {
  const description = `[${does.replace(/[\\[\]]/g, "\\$&")}]`;
  return names.map((name) =>
    value ? `*${name}${name.startsWith("--") ? "=" : "+"}${description}:value:${action(value)}` : name + description
  );
}

function action({ words, paths }: Value): string {
  if (paths) return PATHS[paths];
  return words.length > 0 ? `(${words.map(({ text }) => text).join(" ")})` : " ";
}
