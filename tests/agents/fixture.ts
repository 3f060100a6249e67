import { admitAgent, talkTo } from "../../src/agents/commands.ts";
import { dockerHost, sandboxSettings } from "../sandbox/fixture.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

/** Runs each message as Python, and answers with the value of its last line. */
export const OBEDIENT = `
import json, os, sys, time, urllib.error, urllib.request
from agentstore_sdk import Agent

def get(url, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, data, {k.replace("_", "-"): v for k, v in headers.items()}))
    except urllib.error.HTTPError as error:
        reply = error
    return f"{reply.status} {reply.read().decode()}"

class Obedient(Agent):
    def handle_message(self, content, message_id):
        *first, last = content.split("\\n")
        names = {**globals(), "self": self}
        exec("\\n".join(first), names)
        self.send_response(str(eval(last, names)), message_id)

    def teardown(self):
        self.save_state("torn down", True)

def create():
    return Obedient()
`;

/** An agent's folder. `runtime` and `permissions` go into its manifest. */
export function agentFolder({ name = "helper", code = OBEDIENT, runtime, permissions, files } = {}) {
  const manifest = { name, runtime: { entry_point: "agent:create", ...runtime }, permissions };
  return tempFolder({ "agent.yaml": JSON.stringify(manifest, null, 1), ...code && { "agent.py": code }, ...files });
}

/** The options of an installation in which agents get this backend. */
export function onBackend(backend, { home, env, sandbox, ...rest } = {}) {
  const config = JSON.stringify({ sandbox: { base_image: sandboxSettings().base_image, ...sandbox } });
  const engine = backend === "docker" && { DOCKER_HOST: dockerHost };
  return { ...rest, home: { "config.yaml": config, ...home }, env: { ...engine, ...env } };
}

export async function agentSite(options = {}, backend = "bubblewrap") {
  const site = await inProcess(onBackend(backend, options));
  const questions = [];
  const requestOf = (flags) => ({ cwd: site.workspace.path, ...flags });

  /** `by` is who approves, if anybody. */
  function admit(given, { ref, by = "flag", ...flags } = {}) {
    const ask = ({ why, lines }) => (questions.push([why, ...lines].join("\n")), by);
    const approver = { signal: new AbortController().signal, onProgress() {}, ask };
    const wanted = { given: given.path ?? given, ref, cwd: site.workspace.path };
    return admitAgent(site.service, wanted, requestOf(flags), approver);
  }

  /** A message may be a function of the signal that says the agent is gone. */
  async function talk(given, messages, { ref, by, signal, onEntry, ...flags } = {}) {
    const agent = await admit(given, { ref, by, ...flags });
    const [lines, notices, unsent] = [[], [], [...messages]];
    const caller = {
      async next(ended) {
        const next = unsent.shift();
        const content = typeof next === "function" ? await next(ended) : next;
        return content === undefined ? undefined : { content, message_id: `m${messages.length - unsent.length}` };
      },
      hear: (line) => lines.push(line),
    };
    const view = await talkTo(site.service, agent, caller, requestOf(flags), {
      attended: false,
      signal,
      onEntry(entry) {
        if (entry.type === "notice") notices.push(entry.text);
        onEntry?.(entry);
      },
    });
    const answers = lines.flatMap((line) => line.content ?? line.error ?? []);
    return { ...site.result(view), lines, answers, notices };
  }

  return { ...site, questions, admit, talk };
}

export function git(folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"];
  const options = {
    args: [...identity, ...args],
    cwd: folder.path,
    clearEnv: true,
    env: { PATH: Deno.env.get("PATH") },
  };
  const { success, stdout, stderr } = new Deno.Command("git", options).outputSync();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout).trim();
}

/** Commits all that is in the folder, and returns the commit. */
export function commit(folder, tag) {
  git(folder, "init", "--quiet");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "A version");
  if (tag) git(folder, "tag", "--annotate", "--message", tag, tag);
  return git(folder, "rev-parse", "HEAD");
}
