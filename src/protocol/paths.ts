/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The parts of a git folder that make git run programs, or look for another git folder. Nothing may write them. */
export const GIT_CONTROLS = ["hooks", "config", "config.worktree", "commondir"];
