import dockerfile from "../guest/Dockerfile" with { type: "text" };
import { pump } from "../process.ts";
import type { SandboxPolicy } from "../sandbox.ts";
import { ask, type Docker } from "./docker_client.ts";

/** The image to run, built or pulled first if the engine lacks it. */
export async function prepareImage(
  docker: Docker,
  policy: Pick<SandboxPolicy, "settings" | "onProgress">,
  signal: AbortSignal,
): Promise<string> {
  const { image: given, base_image: base } = policy.settings;
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${base}\n${dockerfile}`));
  const version = new Uint8Array(digest).toHex().slice(0, 12);
  const image = given ?? `agentcore-sandbox:${version}`;
  if (await ask(docker, ["image", "inspect", "--format", "{{.Id}}", image], signal)) return image;

  policy.onProgress?.(`${given ? "Pulling" : "Building"} the sandbox image ${image}. This happens once.`);
  const build = ["build", "--force-rm", "--tag", image, ...(base ? ["--build-arg", `BASE=${base}`] : []), "-"];
  const child = docker(given ? ["pull", image] : build, signal);
  let lastLine = "";
  const report = (stream: ReadableStream<Uint8Array>): Promise<void> => {
    const decoder = new TextDecoder();
    let rest = "";
    return pump(stream.getReader(), (bytes) => {
      const lines = (rest + decoder.decode(bytes, { stream: true })).split(/[\r\n]/);
      rest = lines.pop()!;
      for (const line of lines) if (line.trim()) policy.onProgress?.(lastLine = line.trim());
    });
  };
  const input = new Blob([given ? "" : dockerfile]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ success }] = await Promise.all([child.status, input, report(child.stdout), report(child.stderr)]);
  signal.throwIfAborted();
  if (success) return image;
  const setting = given ? "sandbox.image" : "sandbox.base_image, or name a ready image in sandbox.image";
  throw new Error(`cannot ${given ? "pull" : "build"} ${image} (${lastLine}); check the network and ${setting}`);
}
