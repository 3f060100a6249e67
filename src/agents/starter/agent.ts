import { Agent } from "agentstore_sdk";

class MyAgent extends Agent {
  count = 0;

  override setup(): void {
    this.count = this.loadState("count", 0);
  }

  override handleMessage(content: string, messageId: string): void {
    this.sendActivity("state", "Counting the message", messageId);
    this.saveState("count", ++this.count);
    this.sendResponse(`You said: ${content} (message ${this.count})`, messageId);
  }

  override teardown(): void {}
}

export function createAgent(): Agent {
  return new MyAgent();
}
