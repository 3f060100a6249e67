/** The editor's end of one session. */
import type { AgentContext, RequestPermissionRequest, SessionUpdate } from "@agentclientprotocol/sdk";

export class EditorLink {
  #sending: Promise<void> = Promise.resolve();

  constructor(private readonly client: AgentContext, readonly sessionId: string) {}

  /** Updates arrive in the order of the calls, even if one takes time to make, as a diff does. */
  send(update: SessionUpdate | Promise<SessionUpdate | undefined>): void {
    const { client, sessionId } = this;
    this.#sending = Promise.all([update, this.#sending])
      .then(([update]) => update && client.notify("session/update", { sessionId, update }))
      // An editor that has gone is noticed when the connection closes.
      .catch(() => {});
  }

  say(text: string, sessionUpdate: `${"agent_message" | "agent_thought" | "user_message"}_chunk`): void {
    this.send({ sessionUpdate, content: { type: "text", text } });
  }

  sent(): Promise<void> {
    return this.#sending;
  }

  /** The id of the option that the user chose, or nothing if they cancelled. `signal` withdraws the request. */
  async ask(request: Omit<RequestPermissionRequest, "sessionId">, signal: AbortSignal): Promise<string | undefined> {
    await this.sent();
    const params = { ...request, sessionId: this.sessionId };
    const { outcome } = await this.client.request("session/request_permission", params, { cancellationSignal: signal });
    return outcome.outcome === "selected" ? outcome.optionId : undefined;
  }
}
