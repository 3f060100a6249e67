/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The files in .git that can make git run a program or use another git folder. A run must never write them. */
export const GIT_CONTROLS = ["hooks", "config", "config.worktree", "commondir"];
