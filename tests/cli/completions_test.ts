/** Each shell loads its script as the manual says, and Tab is pressed in a real terminal. */
import { installation } from "../support/agentcore.ts";
import { testNeeding, works } from "../support/needs.ts";
import { openTerminal } from "../support/tmux.ts";

const MANUAL = Deno.readTextFileSync(new URL("../../docs/install.md", import.meta.url));

const SHELLS = {
  bash: "bash --norc",
  zsh: "zsh -f",
  fish: "fish --no-config --init-command 'set fish_autosuggestion_enabled 0'",
};

/** Tab is pressed at each `|`, and must add what stands in brackets. */
const LINES = [
  "sche|[dule ]ad|[d ]--noti|[fy ]f|[ailure ]--works|[pace ]d|[ata/]",
  "run --mode=de|[ep ]--plan p|[lan.yaml ]--no-au|[dit ]-y dr|[aft ]",
  "diff l|[ast ]--j|[son ]",
  "completions z|[sh ]",
  "memory --kind l|[esson ]",
  "eval p|[lan.yaml ]",
  "run --budget p|[]",
];

for (const [shell, start] of Object.entries(SHELLS)) {
  const test = testNeeding(`${shell} and tmux`, works(shell, "--version") && works("tmux", "-V"));
  test(`${shell} completes commands, flags, choices and paths`, async () => {
    using site = installation({ files: { "plan.yaml": "", "data/a": "", "draft": "" } });
    await using terminal = await openTerminal(site, { width: 120 });
    const setUp = RegExp(`^\\| ${shell} .*\`(.*completions.*)\``, "m").exec(MANUAL)[1].replace("\\|", "|");
    await terminal.type(`${start}\n`);
    await terminal.type(`${shell === "zsh" ? "autoload compinit; compinit -uD; " : ""}${setUp}; echo ready-$HOME\n`);
    await terminal.sees("ready-/");
    for (const line of LINES) {
      await terminal.press("C-u");
      await terminal.type(`agentcore ${line.replace(/\|\[.*?\]/g, "\t")}END`);
      // zsh joins a flag and its value with =.
      await terminal.sees(RegExp(`agentcore ${line.replace(/[|[\]]/g, "").replaceAll(" ", "[ =]")}END`));
    }
  });
}
