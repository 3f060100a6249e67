/**
 * A loopback Bot API. It keeps Telegram's limits, polls long, answers 409 to an overlapping poll and 429 to a flood.
 * Disposing of it throws if the bot ever broke a limit that it should have known.
 */
import assert from "node:assert/strict";
import { eventually } from "./agentcore.ts";
import { demand, Rejection } from "./script.ts";

export const TOKEN = "7000000001:AAFakeTokenOfTheTestBot0123456789abc";

const MB = 1024 * 1024;
const ENTITY_TYPES = ["bold", "italic", "strikethrough", "code", "pre", "blockquote", "text_link"];

/** A chat takes `burst` messages and edits at once, and then one a second. */
export function fakeTelegram({ token = TOKEN, burst = 30, webhook = false } = {}) {
  /** Every call, as { method, params, status }. */
  const calls = [];
  /** What the bot has sent, as it now stands. */
  const messages = [];
  const faults = [];
  const files = new Map();
  const presses = new Map();
  const allowances = new Map();
  const quietUntil = new Map();
  const known = new Set();
  let updates = [];
  let [nextUpdate, nextMessage] = [1000, 1];
  let poll;
  let interceptors = [];

  /** A mistake of the bot's, as against a refusal that it could not foresee. */
  function limit(condition, description) {
    if (!condition) faults.push(new Error(description));
    demand(condition, `Bad Request: ${description}`);
  }

  function checkText({ text, entities = [], parse_mode }) {
    limit(text?.trim(), "message text is empty");
    limit(text.length <= 4096, "message is too long");
    limit(text.isWellFormed(), "text must be encoded in UTF-8");
    limit(!parse_mode && entities.length <= 100, "can't parse entities");
    for (const { type, offset, length } of entities) {
      const inside = ENTITY_TYPES.includes(type) && offset >= 0 && length > 0 && offset + length <= text.length;
      limit(inside && text.slice(offset, offset + length).isWellFormed(), "can't parse entities: wrong entity");
    }
  }

  function buttonsOf(markup) {
    const rows = markup?.inline_keyboard ?? [];
    limit(rows.every((row) => row.length <= 8) && rows.flat().length <= 100, "reply markup is too long");
    for (const { text, callback_data } of rows.flat()) {
      limit(text && callback_data && new TextEncoder().encode(callback_data).length <= 64, "BUTTON_DATA_INVALID");
    }
    return rows.flat();
  }

  function spend(chat) {
    demand(known.has(chat), "Bad Request: chat not found");
    const now = Date.now();
    if (now < (quietUntil.get(chat) ?? 0) - 50) faults.push(new Error("The bot did not wait for retry_after"));
    const { left = burst, at = now } = allowances.get(chat) ?? {};
    const allowed = Math.min(burst, left + (now - at) / 1000);
    allowances.set(chat, { left: allowed < 1 ? allowed : allowed - 1, at: now });
    if (allowed >= 1) return;
    quietUntil.set(chat, now + 1000);
    throw new Rejection(429, "Too Many Requests: retry after 1");
  }

  function post({ chat_id, reply_parameters }, content) {
    const chat = Number(chat_id);
    spend(chat);
    const message = { id: nextMessage++, chat, replyTo: reply_parameters?.message_id, text: "", edits: [], ...content };
    messages.push(message);
    return wire(message);
  }

  const wire = ({ id, chat, text }) => ({ message_id: id, date: 1, chat: { id: chat, type: "private" }, text });

  function edit({ chat_id, message_id, reply_markup }, changes) {
    spend(chat_id);
    const message = messages.find(({ id, chat }) => id === message_id && chat === chat_id);
    demand(message, "Bad Request: message to edit not found");
    const buttons = buttonsOf(reply_markup);
    const same = (changes.text ?? message.text) === message.text && buttons.length === message.buttons.length;
    demand(!same, "Bad Request: message is not modified");
    message.edits.push(message.text);
    return wire(Object.assign(message, changes, { buttons }));
  }

  const methods = {
    getMe: () => ({ id: parseInt(token), is_bot: true, first_name: "Test", username: "test_bot" }),
    deleteWebhook({ drop_pending_updates }) {
      if (drop_pending_updates) updates = [];
      return !(webhook = false);
    },
    setMyCommands({ commands }) {
      for (const { command, description } of commands) {
        limit(/^[a-z0-9_]{1,32}$/.test(command) && description.length <= 256, "BOT_COMMAND_INVALID");
      }
      return true;
    },
    async getUpdates({ offset = 0, timeout = 0 }, signal) {
      demand(!webhook, "Conflict: can't use getUpdates method while webhook is active", 409);
      poll?.reject(new Rejection(409, "Conflict: terminated by other getUpdates request"));
      const confirm = () => updates = updates.filter(({ update_id }) => update_id >= offset);
      if (confirm().length === 0 && timeout > 0) {
        const own = poll = Promise.withResolvers();
        const timer = setTimeout(own.resolve, timeout * 1000);
        signal.addEventListener("abort", own.resolve);
        await own.promise.finally(() => clearTimeout(timer));
      }
      return confirm().slice(0, 100);
    },
    sendMessage(params) {
      checkText(params);
      const { text, entities, reply_markup, link_preview_options } = params;
      return post(params, {
        text,
        entities,
        buttons: buttonsOf(reply_markup),
        preview: !link_preview_options?.is_disabled,
      });
    },
    sendDocument(params) {
      const { document, caption = "" } = params;
      limit(document.bytes.length > 0, "file must be non-empty");
      limit(document.bytes.length <= 50 * MB, "file is too big");
      limit(caption.length <= 1024, "message caption is too long");
      return post(params, { file: document, text: caption, buttons: [] });
    },
    editMessageText(params) {
      checkText(params);
      return edit(params, { text: params.text });
    },
    editMessageReplyMarkup: (params) => edit(params, {}),
    sendChatAction: ({ chat_id }) => !demand(known.has(chat_id), "Bad Request: chat not found"),
    answerCallbackQuery({ callback_query_id, text = "" }) {
      limit(text.length <= 200, "MESSAGE_TOO_LONG");
      const press = presses.get(callback_query_id);
      demand(
        press && !press.toast,
        "Bad Request: query is too old and response timeout expired or query ID is invalid",
      );
      press.toast = text;
      return true;
    },
    getFile({ file_id }) {
      demand(files.has(file_id), "Bad Request: invalid file_id");
      demand(files.get(file_id).length <= 20 * MB, "Bad Request: file is too big");
      return { file_id, file_unique_id: file_id, file_path: `documents/${file_id}` };
    },
  };

  async function paramsOf(request) {
    if (!request.headers.get("content-type")?.includes("multipart")) return JSON.parse(await request.text() || "{}");
    const boundary = /boundary=(.+)/.exec(request.headers.get("content-type"))[1];
    const parts = Buffer.from(await request.arrayBuffer()).toString("latin1").split(`--${boundary}`).slice(1, -1);
    const fields = Object.fromEntries(parts.map((part) => {
      const head = Buffer.from(part.slice(0, part.indexOf("\r\n\r\n")), "latin1").toString();
      const bytes = Buffer.from(part.slice(part.indexOf("\r\n\r\n") + 4, -2), "latin1");
      const name = /filename="?([^"\r]*)/.exec(head)?.[1];
      return [/ ?name="([^"]*)"/.exec(head)[1], name ? { name, bytes, text: bytes.toString() } : bytes.toString()];
    }));
    const document = fields[fields.document.replace("attach://", "")];
    return { ...fields, document, reply_parameters: JSON.parse(fields.reply_parameters ?? "{}") };
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request, { completed }) => {
    const [, isFile, given, method] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(new URL(request.url).pathname) ?? [];
    const gone = new AbortController();
    completed.catch(() => {}).finally(() => gone.abort());
    const call = { method: isFile ? "download" : method, params: {}, status: 200 };
    try {
      demand(given === token, "Unauthorized", 401);
      if (!isFile) call.params = await paramsOf(request);
      calls.push(call);
      for (const interceptor of interceptors) await interceptor(call);
      if (isFile) return new Response(files.get(method.replace("documents/", "")));
      limit(Object.hasOwn(methods, method), `there is no method ${method}`);
      return Response.json({ ok: true, result: await methods[method](call.params, gone.signal) });
    } catch (error) {
      const { status = 500, message: description } = error;
      call.status = status;
      const parameters = status === 429 ? { retry_after: 1 } : undefined;
      return Response.json({ ok: false, error_code: status, description, parameters }, { status });
    }
  });

  function push(content) {
    updates.push({ update_id: nextUpdate++, ...content });
    poll?.resolve();
  }

  function upload(content) {
    const file_id = `file${files.size}`;
    files.set(file_id, Buffer.from(content));
    return { file_id, file_unique_id: file_id, file_size: files.get(file_id).length };
  }

  /** A person in a private chat with the bot. */
  function person(id) {
    known.add(id);
    const from = { id, is_bot: false, first_name: "Test" };
    const inbox = () => messages.filter(({ chat }) => chat === id);
    const matches = (pattern) => (message) => pattern.test(message.file?.name ?? message.text);
    const seen = new Set();

    /** `more` are fields of Telegram's Message. `replyTo` is a message of either side. */
    function say(text, { replyTo, ...more } = {}) {
      const reply_to_message = replyTo && (replyTo.message_id ? replyTo : wire(replyTo));
      const message = { ...wire({ id: nextMessage++, chat: id, text }), from, reply_to_message, ...more };
      push({ message });
      return message;
    }

    /** The first message, or name of a file, that fits and has not been waited for before. */
    async function hear(pattern) {
      const find = () => inbox().filter(matches(pattern)).find((message) => !seen.has(message));
      const message = await eventually(find).catch(() =>
        assert.fail(`Nothing fits ${pattern} in ${JSON.stringify(inbox().map(({ text, file }) => file?.name ?? text))}`)
      );
      seen.add(message);
      return message;
    }

    return {
      inbox,
      say,
      hear,
      all: (pattern) => inbox().filter(matches(pattern)),
      /** Gives the text of the next reply that fits. */
      async ask(text, pattern, options) {
        const { message_id } = say(text, options);
        for (;;) {
          const reply = await hear(pattern);
          if (reply.id > message_id) return reply.text;
        }
      },
      /** The press gets a `toast` once the bot has answered it. */
      press(message, button) {
        const data = button.callback_data ?? message.buttons.find(({ text }) => text === button).callback_data;
        const press = { id: `press${presses.size}`, from, data, message: wire({ ...message, chat: id }) };
        presses.set(press.id, press);
        push({ callback_query: { ...press } });
        return press;
      },
    };
  }

  const url = `http://127.0.0.1:${server.addr.port}`;
  return {
    url,
    env: { TELEGRAM_BOT_TOKEN: token, TELEGRAM_API_ROOT: url },
    calls,
    messages,
    person,
    upload,
    /** The updates that the bot has not acknowledged. */
    unconfirmed: () => updates,
    /** Telegram does this after a week without updates. */
    renumber: (id) => nextUpdate = id,
    /** `interceptor(call)` may wait, or throw a `Rejection`. Returns a function that removes it. */
    intercept(interceptor) {
      interceptors = [...interceptors, interceptor];
      return () => interceptors = interceptors.filter((other) => other !== interceptor);
    },
    async [Symbol.asyncDispose]() {
      poll?.resolve();
      await server.shutdown();
      if (faults.length > 0) throw faults[0];
    },
  };
}
