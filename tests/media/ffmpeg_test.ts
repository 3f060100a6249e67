import assert from "node:assert/strict";
import { formatOf, HEAD_BYTES, secondsOf } from "../../src/base/media_formats.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { hasBubblewrap, slow, testNeeding, works } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const test = testNeeding("ffmpeg and bubblewrap", works("ffmpeg", "-version") && hasBubblewrap());
const SOUND = "-f lavfi -i sine=duration=3";
const PICTURE = "-f lavfi -i testsrc=duration=3:size=1280x64:rate=5";

function ffmpeg({ path: cwd }, args) {
  const { success, stderr } = new Deno.Command("ffmpeg", { cwd, args: `-v error ${args}`.split(" ") }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
}

slow(test)("real files are told by their content, and so is their length", async () => {
  using folder = tempFolder();
  const sounds = {
    "a.wav": "wav",
    "a.mp3": "mpeg",
    "a.opus": "ogg",
    "a.ogg": "ogg",
    "a.flac": "flac",
    "a.m4a": "mp4",
    "a.mp4": "mp4",
  };
  const pictures = ["png", "jpeg", "gif", "webp"];
  ffmpeg(folder, `${SOUND} ${Object.keys(sounds).join(" ")} a.webm`);
  ffmpeg(folder, `${PICTURE} ${pictures.map((type) => `-frames:v 1 b.${type}`).join(" ")} b.mkv b.avi`);
  const read = (name) => Deno.readFileSync(folder.join(name));
  const formatsOf = (names) => Promise.all(names.map((name) => formatOf(read(name))));
  for (const [name, type] of Object.entries(sounds)) {
    const format = await formatOf(read(name));
    assert.deepEqual([name, format.mime, Math.round(await secondsOf(read(name), format))], [name, `audio/${type}`, 3]);
    assert.ok(await secondsOf(read(name).subarray(0, 14), format) > 0);
  }
  assert.ok(await secondsOf(read("a.webm"), await formatOf(read("a.webm"))) >= 3);
  assert.deepEqual(
    (await formatsOf(pictures.map((type) => `b.${type}`))).map(({ mime }) => mime),
    pictures.map((type) => `image/${type}`),
  );
  assert.deepEqual((await formatsOf(["a.webm", "b.mkv", "b.avi"])).map(({ kind }) => kind), [
    "audio",
    "video",
    "video",
  ]);
});

slow(test)("the start of a file tells its kind, and joined MP3 files have the length of all", async () => {
  using folder = tempFolder();
  ffmpeg(folder, "-f lavfi -i sine=duration=30 a.webm a.mp3 a.m4a a.opus");
  ffmpeg(folder, `${PICTURE} ${SOUND} b.webm b.mp4 b.mov -movflags faststart c.mp4`);
  const read = (name) => Deno.readFileSync(folder.join(name));
  for (const { name } of Deno.readDirSync(folder.path)) {
    const { kind } = await formatOf(read(name).subarray(0, HEAD_BYTES));
    assert.equal(kind, name.startsWith("a.") ? "audio" : "video", name);
  }
  const joined = Buffer.concat([read("a.mp3"), read("a.mp3")]);
  assert.equal(Math.round(await secondsOf(joined, await formatOf(joined))), 60);
});

slow(test)("a video is seen as frames and heard as sound, and a huge image is scaled down", async () => {
  await using server = fakeOpenAi(() => "Bars.", { models: ["whisper-1"] });
  const models = { vision: "openai/gpt-4.1-mini", transcribe: "openai/whisper-1" };
  using site = await inProcess({ servers: [server], home: { "config.yaml": JSON.stringify({ models }) } });
  const { workspace } = site;
  ffmpeg(
    workspace,
    `${PICTURE} ${SOUND} -metadata location=+48.8584+002.2945/ clip.mp4 -an mute.mkv -frames:v 1 big.png`,
  );
  Deno.truncateSync(workspace.join("big.png"), 6e6);
  workspace.write("cut.mp4", Deno.readFileSync(workspace.join("clip.mp4")).subarray(0, 200));
  const result = async (tool, path) =>
    (await site.entries(await site.start([{ id: "it", tool, args: { path } }]), "tool.finished"))[0];

  const seen = await result("describe_image", "clip.mp4");
  assert.match(seen.error ?? seen.output, /^From frames of a video, at (\d\.\d,? ){3}s.*\nBars/);
  assert.equal(new Set(server.requests[0].images.map(String)).size, 3);

  await result("transcribe", "clip.mp4");
  const { name, bytes } = server.requests[1].file;
  assert.ok(!bytes.includes("48.8584"));
  assert.deepEqual([name, Math.round(await secondsOf(bytes, await formatOf(bytes)))], ["recording.mp3", 3]);

  await result("describe_image", "big.png");
  assert.equal((await formatOf(server.requests[2].images[0])).mime, "image/jpeg");

  assert.match((await result("transcribe", "mute.mkv")).error, /has no sound/);
  assert.match((await result("describe_image", "cut.mp4")).error, /could not read an MP4 video/);
});
