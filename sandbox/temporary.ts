import { join } from "node:path";
import { openSandbox } from "./open.ts";
import type { Sandbox, SandboxPolicy } from "./sandbox.ts";

export interface TemporarySandbox extends Sandbox, AsyncDisposable {
  workspace: string;
}

/** Without a `workspace` or `inputs`, it gets empty ones. */
type TemporaryPolicy =
  & Omit<SandboxPolicy, "workspace" | "inputs" | "scratch" | "git">
  & Partial<Pick<SandboxPolicy, "workspace" | "inputs">>;

/**
 * A sandbox for code that is only being tried or checked. Its folders are made under `parent`, and go when it closes.
 * No command reaches a host, whatever the run was granted.
 */
export async function openTemporarySandbox(
  given: TemporaryPolicy,
  parent: string,
  signal: AbortSignal,
): Promise<TemporarySandbox> {
  Deno.mkdirSync(parent, { recursive: true, mode: 0o700 });
  const folder = Deno.makeTempDirSync({ dir: parent, prefix: "sandbox-" });
  const remove = (): Promise<void> => Deno.remove(folder, { recursive: true }).catch(() => {});
  try {
    const { workspace = join(folder, "workspace"), inputs = join(folder, "inputs") } = given;
    if (!given.workspace) Deno.mkdirSync(workspace);
    const policy = { ...given, workspace, inputs, scratch: join(folder, "scratch"), git: false };
    const sandbox = await openSandbox(policy, signal);
    const close = (): Promise<void> => sandbox.close().finally(remove);
    return {
      ...sandbox,
      workspace,
      exec: (program, options) => sandbox.exec(program, { ...options, egress: undefined }),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await remove();
    throw error;
  }
}
