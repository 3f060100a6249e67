/** The files that an editor, a shell, a hook manager or another agent runs by itself, outside the sandbox. */
import { foldName } from "../src/workspace/paths.ts";

/** Each may lie in any folder, and may be a folder. */
export const AUTO_RUN = [
  // Shells and their helpers
  ...[".envrc", ".autoenv", ".autoenv.zsh", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout"],
  ...[".bash_aliases", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".config/fish", ".config/direnv"],
  ...[".direnv", ".direnvrc", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".config/mise"],
  ...[
    ".ripgreprc",
    ".gdbinit",
    ".lldbinit",
    ".Rprofile",
    ".config/autostart",
    ".config/systemd",
    "Library/LaunchAgents",
  ],
  // Editors
  ...[".vscode/tasks.json", ".vscode/settings.json", ".vscode/launch.json", ".vscode/mcp.json"],
  ...[".devcontainer", ".devcontainer.json", ".zed/tasks.json", ".zed/settings.json", ".helix"],
  ...[".idea/workspace.xml", ".idea/startup.xml", ".idea/watcherTasks.xml", ".idea/runConfigurations"],
  ...[".exrc", ".vimrc", ".lvimrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".dir-locals.el"],
  // Git's hook managers
  ...[".husky", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook.yaml", "lefthook-local.yml"],
  // Other agents
  ...[".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".claude/commands"],
  ...[".claude/agents", ".codex", ".cursor/mcp.json", ".cursor/hooks.json", ".cursor/environment.json"],
  ...[".gemini/settings.json", ".windsurf/hooks.json", ".github/hooks", ".aider.conf.yml", ".pi/extensions"],
  ...["opencode.json", "opencode.jsonc", ".opencode"],
];

/** VS Code reads tasks and settings from these too. */
export const AUTO_RUN_SUFFIX = ".code-workspace";

/** Whether a path, relative to the workspace, is such a file or lies in such a folder. macOS ignores case. */
export function isAutoRun(name: string): boolean {
  const path = `/${foldName(name)}/`;
  return path.endsWith(`${AUTO_RUN_SUFFIX}/`) || AUTO_RUN.some((known) => path.includes(`/${foldName(known)}/`));
}
