/**
 * Raised in each release that rewords a prompt or a tool's report. A replay of an earlier revision's recording follows its
 * steps, but cannot compare what they were given.
 */
export const REVISION = 2;
