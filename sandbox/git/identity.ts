/** The few of the user's git settings that commands get. The others may hold credentials. */
import { dirname, join, relative, resolve } from "node:path";
import type { Folders } from "../layout.ts";
import { isWithin, smallText } from "../paths.ts";
import type { SandboxPolicy } from "../sandbox.ts";
import { expandHome, settingsIn, userConfigFiles } from "./config.ts";
import type { OuterRepository } from "./repository.ts";

/** A commit needs the user's name and address, and should leave out the files that the user always ignores. */
export function writeGitSettings(policy: SandboxPolicy, folders: Folders, outer?: OuterRepository): void {
  const { hostEnv, workspace } = policy;
  const settings = userConfigFiles(hostEnv).flatMap((file) =>
    settingsIn(file).flatMap((setting) =>
      setting.name === "include.path"
        ? settingsIn(resolve(dirname(file), expandHome(setting.value, hostEnv)))
        : [setting]
    )
  );
  const valueOf = (key: string): string | undefined => settings.findLast(({ name }) => name === key)?.value;

  // `git add -A` would fail at a file that is hidden.
  const hidden = (outer?.untracked ?? []).filter((path) => !isWithin(workspace, path))
    .map((path) => `/${relative(outer!.top, path).replace(/[\\*?[ ]/g, "\\$&")}`);
  const ignored = smallText(expandHome(valueOf("core.excludesfile") ?? "~/.config/git/ignore", hostEnv));
  const ignoreFile = join(folders.packages, "gitignore");
  Deno.writeTextFileSync(ignoreFile, [ignored, ...hidden, ""].join("\n"));

  const line = (key: string, value?: string): string => value ? `\t${key} = ${JSON.stringify(value)}\n` : "";
  const user = line("name", valueOf("user.name")) + line("email", valueOf("user.email"));
  Deno.writeTextFileSync(gitSettingsFile(folders), `[user]\n${user}[core]\n${line("excludesFile", ignoreFile)}`);
}

/** Commands get it as git's system settings, which leaves `git config --global` to them. */
export const gitSettingsFile = (folders: Folders): string => join(folders.packages, "gitconfig");
