/** Loopback stand-ins for the three services. See script.ts for what a script may hold. */
export { fakeAnthropic } from "./fake_anthropic.ts";
export { fakeOllama } from "./fake_ollama.ts";
export { fakeOpenAi } from "./fake_openai.ts";
export { deadUrl, freeUrl } from "./script.ts";
