import assert from "node:assert/strict";
import { secondsOf } from "../../src/tools/media/duration.ts";
import { formatOf } from "../../src/tools/media/formats.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { hasBubblewrap, testNeeding, works } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const test = testNeeding("ffmpeg and bubblewrap", works("ffmpeg", "-version") && hasBubblewrap());
const SOUND = "-f lavfi -i sine=duration=3";
const PICTURE = "-f lavfi -i testsrc=duration=3:size=1280x64:rate=5";

function ffmpeg({ path: cwd }, args) {
  const { success, stderr } = new Deno.Command("ffmpeg", { cwd, args: `-v error ${args}`.split(" ") }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
}

test("real files are told by their content, and so is their length", () => {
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
  for (const [name, type] of Object.entries(sounds)) {
    const format = formatOf(read(name));
    assert.deepEqual([name, format.mime, Math.round(secondsOf(read(name), format))], [name, `audio/${type}`, 3]);
    assert.ok(secondsOf(read(name).subarray(0, 14), format) > 0);
  }
  assert.ok(secondsOf(read("a.webm"), formatOf(read("a.webm"))) >= 3);
  assert.deepEqual(pictures.map((type) => formatOf(read(`b.${type}`)).mime), pictures.map((type) => `image/${type}`));
  assert.deepEqual(["a.webm", "b.mkv", "b.avi"].map((name) => formatOf(read(name)).kind), ["audio", "video", "video"]);
});

test("a video is seen as frames and heard as sound, and a huge image is scaled down", async () => {
  await using server = fakeOpenAi(() => "Bars.", { models: ["whisper-1"] });
  const models = { vision: "openai/gpt-4.1-mini", transcribe: "openai/whisper-1" };
  using site = await inProcess({ servers: [server], home: { "config.yaml": JSON.stringify({ models }) } });
  const { workspace } = site;
  ffmpeg(workspace, `${PICTURE} ${SOUND} clip.mp4 -an mute.mkv -frames:v 1 big.png`);
  Deno.truncateSync(workspace.join("big.png"), 6e6);
  workspace.write("cut.mp4", Deno.readFileSync(workspace.join("clip.mp4")).subarray(0, 200));
  const result = async (tool, path) =>
    (await site.entries(await site.start([{ id: "it", tool, args: { path } }]), "tool.finished"))[0];

  const seen = await result("describe_image", "clip.mp4");
  assert.match(seen.error ?? seen.output, /^From frames of a video, at (\d\.\d,? ){3}s.*\nBars/);
  assert.equal(new Set(server.requests[0].images.map(String)).size, 3);

  await result("transcribe", "clip.mp4");
  const { name, bytes } = server.requests[1].file;
  assert.deepEqual([name, Math.round(secondsOf(bytes, formatOf(bytes)))], ["recording.mp3", 3]);

  await result("describe_image", "big.png");
  assert.equal(formatOf(server.requests[2].images[0]).mime, "image/jpeg");

  assert.match((await result("transcribe", "mute.mkv")).error, /has no sound/);
  assert.match((await result("describe_image", "cut.mp4")).error, /could not read an MP4 video/);
});
