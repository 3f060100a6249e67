import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { serveEditor } from "../../src/acp/agent.ts";

/** An editor, joined to the service of `inProcess`. `choose` gives the name of an option, or nothing to cancel. */
export async function editorFor(t, choose = ({ options }) => options[0].name, flags = {}) {
  const [toAgent, toEditor] = [new TransformStream(), new TransformStream()];
  const stop = new AbortController();
  const base = { cwd: t.user.path, mode: "direct", audit: false, ...flags };
  const serving = serveEditor(t.service, base, ndJsonStream(toEditor.writable, toAgent.readable), stop.signal);
  const [updates, requests] = [[], []];
  const connection = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      requests.push(params);
      const name = await choose(params);
      const optionId = params.options.find((option) => option.name === name)?.optionId ?? name;
      return { outcome: name ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
    })
    .connect(ndJsonStream(toAgent.writable, toEditor.readable));
  const { agent } = connection;
  await agent.request("initialize", { protocolVersion: 1 });
  const place = { cwd: t.workspace.path, mcpServers: [] };
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    agent,
    updates,
    requests,
    of,
    said: (kind = "agent_message_chunk") => of(kind).map(({ content }) => content.text).join(""),
    open: async (rest) => (await agent.request("session/new", { ...place, ...rest })).sessionId,
    load: (sessionId) => agent.request("session/load", { ...place, sessionId }),
    async prompt(sessionId, text, ...more) {
      const prompt = [{ type: "text", text }, ...more];
      return (await agent.request("session/prompt", { sessionId, prompt })).stopReason;
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      await serving;
      connection.close();
    },
  };
}
