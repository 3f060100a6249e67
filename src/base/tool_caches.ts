/** These folders hold no code and no result, and pytest's list of a project's tests can be far longer than a change. */
const TOOL_CACHE = /^(.*?\/)??\.(pytest|mypy|ruff)_cache\//s;

/** The cache folder that the path is in, with its last slash. */
export function toolCacheOf(path: string): string | undefined {
  return TOOL_CACHE.exec(path)?.[0];
}
