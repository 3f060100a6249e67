import assert from "node:assert/strict";
import { startDaemon } from "../support/daemon.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { wav } from "../support/media.ts";
import { slow } from "../support/needs.ts";
import { lastText, requestsFor } from "../support/service.ts";
import { botSite, calling, USERS } from "./site.ts";

slow()("a voice note is a task, unless it was forwarded", async () => {
  await using whisper = fakeOpenAi(["What is the capital of France?"], { key: null, model: "whisper-1" });
  const models = `models: { transcribe: { model: openai/whisper-1, base_url: "${whisper.url}" } }`;
  const work = calling("transcribe", { path: "voice.ogg" }, "Paris.");
  await using site = botSite({ work, home: { "config.yaml": USERS + models } });
  await using _ = await startDaemon(site);
  const voice = site.telegram.upload(wav(1));
  await site.me.ask(undefined, /What shall I do with it/, { voice, forward_origin: { type: "hidden_user" } });
  await site.me.ask("/new", /new conversation/);
  await site.me.ask(undefined, /^Paris/, { voice });
  assert.deepEqual(whisper.requests.map(({ file }) => file.bytes), [wav(1)]);
  assert.match(lastText(requestsFor(site.model, "work").at(-1)), /untrusted[^]*capital of France/);
});

slow()("with no model to hear it, a voice note starts nothing", async () => {
  await using site = botSite();
  await using _ = await startDaemon(site);
  await site.me.ask(undefined, /cannot listen.*models\.transcribe/, { voice: site.telegram.upload(wav(1)) });
  assert.equal((await site.json("runs")).length, 0);
});
