/** `.ci/run` sets this, so that a missing program fails its tests there instead of skipping them. */
const required = Deno.env.get("AGENTCORE_TEST_REQUIRE") === "all";

/** The system's own programs come first, since a version manager's shim can take longer than the program. */
export const PATH = `/usr/local/bin:/usr/bin:/bin:${Deno.env.get("PATH")}`;

/** Whether a command exists and exits with 0. */
export function works(command, ...args) {
  try {
    return new Deno.Command(command, { args, env: { PATH }, stdout: "null", stderr: "null" }).outputSync().success;
  } catch {
    return false;
  }
}

/** A `Deno.test` for tests that need something which a fresh machine lacks. */
export function testNeeding(what, present) {
  return (name, fn) => {
    if (present) return Deno.test(name, fn);
    Deno.test({
      name: `${name} (needs ${what})`,
      ignore: !required,
      fn() {
        throw new Error(`This test needs ${what}`);
      },
    });
  };
}

/** Whether to do what takes too long for every run. `.ci/run` does. */
export const SLOW = Deno.env.get("AGENTCORE_TEST_SLOW") === "1";

export const slow = (test = Deno.test) => SLOW ? test : testNeeding("AGENTCORE_TEST_SLOW=1", false);

export const hasSeatbelt = Deno.build.os === "darwin";
export const hasBubblewrap = () => works("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true");
