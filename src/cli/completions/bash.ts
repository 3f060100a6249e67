import { shellWord } from "../../base/text.ts";
import type { CommandOutline, Value } from "./outline.ts";

/** It keeps to bash 3.2, which is what macOS has, and does not need the bash-completion package. */
export function bashScript(commands: CommandOutline[]): string {
  const valued = commands.flatMap(({ name, flags }) =>
    flags.flatMap(({ names, value }) =>
      value ? `    ${names.map((flag) => shellWord(`${name} ${flag}`)).join("|")}) ${offer(value)} ;;` : []
    )
  );
  const plain = commands.map(({ name, flags, rest }) =>
    `        ${shellWord(name)}) flags=${shellWord(flags.flatMap(({ names }) => names).join(" "))} ${offer(rest)} ;;`
  );
  return `_agentcore() {
  local command=agentcore typed=$2 before=$3 flags= words= paths= word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      ${commands.map(({ name }) => shellWord(name)).join("|")}) command="$command $word" ;;
      *) break ;;
    esac
  done
  # Bash takes --flag=value for three words.
  if [[ $before == = ]]; then before=\${COMP_WORDS[COMP_CWORD-2]}; fi
  case "$command $before" in
${valued.join("\n")}
    *)
      case $command in
${plain.join("\n")}
      esac
      if [[ $typed == -* ]]; then words=$flags paths=; fi
  esac
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
  if [[ $paths && \${#COMPREPLY[@]} == 0 ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$paths" -- "$typed")
  fi
}
complete -F _agentcore agentcore
`;
}

function offer({ words, paths }: Value): string {
  const option = paths && { files: "-f", folders: "-d" }[paths];
  return `words=${shellWord(words.map(({ text }) => text).join(" "))}${option ? ` paths=${option}` : ""}`;
}
