/** A real terminal for the built product: a shell in a tmux server of its own. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { LAUNCHER } from "./agentcore.ts";
import { hasBubblewrap, testNeeding, works } from "./needs.ts";
import { tempFolder } from "./temp.ts";

const hasTmux = works("tmux", "-V");
export const testInTerminal = testNeeding("tmux", hasTmux);
export const testInTerminalWithShell = testNeeding("tmux and bubblewrap", hasTmux && hasBubblewrap());

const SCREENS = join(import.meta.dirname, "../fixtures/screens");
const WAIT_MS = 30_000;

/** For `sees`. */
export const lacks = (text) => (screen) => !screen.includes(text);

/** Opens a shell in the installation's workspace, with `agentcore` on its PATH. Declare it with `await using`. */
export async function openTerminal(installed, { width = 80, height = 24, env = {} } = {}) {
  const folder = tempFolder({ "tmux.conf": "set -g status off\nset -s escape-time 0\nset -g history-limit 5000\n" });
  const socket = folder.join("socket");
  const { environment } = installed;
  const variables = { ...environment, PATH: `${dirname(LAUNCHER)}:${environment.PATH}`, LANG: "C.UTF-8", ...env };

  async function tmux(...args) {
    const { success, stdout, stderr } = await new Deno.Command("tmux", {
      args: ["-u", "-S", socket, "-f", folder.join("tmux.conf"), ...args],
      clearEnv: true,
      env: variables,
    }).output();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  }

  const size = ["-x", String(width), "-y", String(height)];
  await tmux("new-session", "-d", ...size, "-c", installed.workspace.path, "env", "PS1=$ ", "sh");

  const terminal = {
    socket,
    tmux,
    screen: async (...options) => (await tmux("capture-pane", "-p", ...options)).trimEnd(),
    scrollback: () => terminal.screen("-S", "-"),
    /** Keys by tmux's names, such as Enter, Escape, C-c or y. */
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", "--", text.replace(/;$/, "\\;")),
    paste: (text) => tmux("set-buffer", "--", text, ";", "paste-buffer", "-p"),
    resize: (width, height) => tmux("resize-window", "-x", String(width), "-y", String(height)),

    /** Types a command line. When it ends, the shell prints `exit` and its status. */
    async run(command) {
      await terminal.type(`clear; ${command}; echo "exit $?"`);
      await terminal.press("Enter");
    },

    /** Gives the first screen that has all of these: texts, patterns, or functions of the screen. */
    async sees(...wanted) {
      const holds = (screen, sign) =>
        typeof sign === "string" ? screen.includes(sign) : sign instanceof RegExp ? sign.test(screen) : sign(screen);
      for (const deadline = Date.now() + WAIT_MS;;) {
        const screen = await terminal.screen();
        const missing = wanted.find((sign) => !holds(screen, sign));
        if (!missing) return screen;
        assert.ok(Date.now() < deadline, `The screen never showed ${missing}:\n${screen}`);
        await new Promise((resolve) => setTimeout(resolve, 25));
      }
    },

    /** Waits for the screen, `from` that text on, to be as its snapshot. AGENTCORE_TEST_UPDATE=1 writes the snapshot instead. */
    async looksLike(name, from = "") {
      const path = join(SCREENS, `${name}.txt`);
      const masked = (screen) => `${mask(screen.slice(Math.max(0, screen.indexOf(from))))}\n`;
      if (Deno.env.get("AGENTCORE_TEST_UPDATE")) return Deno.writeTextFileSync(path, masked(await terminal.screen()));
      const expected = Deno.readTextFileSync(path);
      await terminal.sees((screen) => masked(screen) === expected)
        .catch(async () => assert.equal(masked(await terminal.screen()), expected));
    },

    /** The shell has its own screen, a cursor, and lines that are echoed and edited. */
    async assertRestored() {
      const format = "#{alternate_on} #{cursor_flag} #{pane_tty}";
      const [alternate, cursor, tty] = (await tmux("display", "-p", format)).trim().split(" ");
      assert.deepEqual({ alternate, cursor }, { alternate: "0", cursor: "1" });
      const { stdout } = await new Deno.Command("sh", { args: ["-c", 'stty -a < "$0"', tty] }).output();
      for (const mode of ["icanon", "echo", "isig"]) {
        assert.match(new TextDecoder().decode(stdout), RegExp(` ${mode} |^${mode} `, "m"));
      }
    },

    async [Symbol.asyncDispose]() {
      await tmux("kill-server").catch(() => {});
      folder[Symbol.dispose]();
    },
  };
  await terminal.sees(/^\$$/m);
  return terminal;
}

/** Replaces what differs from run to run with text of the same width, so that the layout can still be judged. */
function mask(screen) {
  const as = (text) => (found) => text.padEnd(found.length);
  return screen
    .replace(/[⠀-⣿]/g, "⠋")
    .replace(/(?<=[ \n])[a-hjkmnp-z2-9]{10}(?= │| ─|\?|$)|(?<=[Rr]un )[a-hjkmnp-z2-9]{10}\b/gm, "RUN-ID-XXX")
    .replace(/\d\d:\d\d:\d\d/g, "HH:MM:SS")
    .replace(/\d{4}-\d\d-\d\d/g, "YYYY-MM-DD")
    .replace(/\/\S*agentcore-test-\w+(.*?) *(?=│$|$)/gm, (found, rest) => as(`/FOLDER${rest}`)(found))
    .replace(/(?<=done|failed) {2}\d[\d.]*m?s\b */g, as("  TIME"))
    .replace(/ {2,}\d[\d.]*m?s\b/g, (found) => "TIME".padStart(found.length))
    .replace(/(?<=: )\d[\d.]*m?s\b */g, as("TIME"))
    .replace(/ +$/gm, "");
}
