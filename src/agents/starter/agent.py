from agentstore_sdk import Agent


class MyAgent(Agent):
    def setup(self) -> None:
        self.count: int = self.load_state("count", default=0)

    def handle_message(self, content: str, message_id: str) -> None:
        self.send_activity("state", "Counting the message", message_id)
        self.count += 1
        self.save_state("count", self.count)
        self.send_response(f"You said: {content} (message {self.count})", message_id)

    def teardown(self) -> None:
        pass


def create_agent() -> Agent:
    return MyAgent()
