import type { Command } from "commander";
import { bashScript } from "../completions/bash.ts";
import { fishScript } from "../completions/fish.ts";
import { outlines } from "../completions/outline.ts";
import { zshScript } from "../completions/zsh.ts";
import type { Invocation } from "../invocation.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function completionsOf(root: Command): (invocation: Invocation) => void {
  return ({ terminal, args: [shell] }) => terminal.out.verbatim(SCRIPTS[shell as keyof typeof SCRIPTS](outlines(root)));
}
