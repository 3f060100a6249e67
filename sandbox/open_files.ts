/** `deno` raises its limit on open files as it starts. A compiled binary does not, and macOS gives it only 256. */

const IS_MACOS = Deno.build.os === "darwin";
const RLIMIT_NOFILE = IS_MACOS ? 8 : 7;
/** macOS refuses more than its OPEN_MAX on some versions, even where the hard limit is infinite. */
const WANTED = IS_MACOS ? 10_240n : 65_536n;
const CALL = { parameters: ["i32", "buffer"], result: "i32" } as const;

export function raiseOpenFileLimit(): void {
  const libc = Deno.dlopen(IS_MACOS ? "/usr/lib/libSystem.B.dylib" : "libc.so.6", { getrlimit: CALL, setrlimit: CALL });
  const limits = new BigUint64Array(2);
  libc.symbols.getrlimit(RLIMIT_NOFILE, limits);
  const [soft = 0n, hard = 0n] = limits;
  if (soft < WANTED) libc.symbols.setrlimit(RLIMIT_NOFILE, limits.with(0, hard < WANTED ? hard : WANTED));
  libc.close();
}
