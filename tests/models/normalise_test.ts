import assert from "node:assert/strict";
import * as fc from "fast-check";
import { withNormalising } from "../../src/models/normalise.ts";
import { ask, failsWith, READ_FILE } from "./setup.ts";

async function normalise(text, { tools = [READ_FILE], ...rest } = {}) {
  const model = {
    info: { spec: "test/model" },
    complete: () => Promise.resolve({ reply: { text, calls: [], ...rest } }),
  };
  const { reply } = await withNormalising(model).complete(ask({ tools }));
  return { text: reply.text, calls: reply.calls.map(({ name, args }) => ({ name, args })) };
}

const CALL = '{"name": "read_file", "arguments": {"path": "42", "lines": 3}}';
const READ = { name: "read_file", args: { path: "42", lines: 3 } };
const FORMS = [
  CALL,
  `[${CALL}]`,
  `\`\`\`json\n${CALL}\n\`\`\``,
  `\`\`\`\n${CALL}\n\`\`\``,
  `<tool_call>\n${CALL}\n</tool_call>`,
  `<tool_call>[${CALL}]</tool_call>`,
  `[TOOL_CALLS][${CALL}]`,
  `<|python_tag|>${CALL.replace("arguments", "parameters")}`,
  '{"tool": "read_file", "args": {"path": "42", "lines": 3}}',
  JSON.stringify({
    tool_calls: [{ id: "1", type: "function", function: { name: "read_file", arguments: JSON.stringify(READ.args) } }],
  }),
  '<function=read_file>{"path": "42", "lines": 3}</function>',
  "<tool_call>\n<function=read_file>\n<parameter=path>\n42\n</parameter>\n<parameter=lines>\n3\n</parameter>\n</function>\n</tool_call>",
  '<function_calls><invoke name="read_file"><parameter name="path">42</parameter><parameter name="lines">3</parameter></invoke></function_calls>',
];

Deno.test("a call written as text is rescued in each known form", async () => {
  for (const form of FORMS) {
    assert.deepEqual(await normalise(form), { text: "", calls: [READ] }, form);
    assert.deepEqual(
      await normalise(`Let me look.\n${form}\n${form}`),
      { text: "Let me look.", calls: [READ, READ] },
      form,
    );
  }
});

Deno.test("nothing is rescued for a tool that was not offered, or from a reply that was cut off", async () => {
  for (const form of FORMS) {
    for (const options of [{ tools: [] }, { tools: [{ ...READ_FILE, name: "other" }] }, { cutOff: true }]) {
      assert.deepEqual(await normalise(form, options), { text: form, calls: [] });
    }
  }
});

Deno.test("a call that stops short is never repaired", async () => {
  for (let length = 1; length < CALL.length; length++) {
    assert.deepEqual((await normalise(CALL.slice(0, length))).calls, []);
  }
  assert.deepEqual((await normalise("<function=read_file><parameter=path>a</parameter>")).calls, []);
});

Deno.test("data that only mentions a tool stays an answer", async () => {
  const answers = [
    '{"name": "read_file"}',
    '{"name": "read_file", "description": "Reads", "parameters": {}}',
    `{"example": ${CALL}}`,
    "Call read_file with {path}.",
  ];
  for (const text of answers) assert.deepEqual(await normalise(text), { text, calls: [] });
});

Deno.test("real calls are not joined by those in the text", async () => {
  assert.deepEqual(await normalise(CALL, { calls: [{ id: "1", name: "read_file", args: {} }] }), {
    text: CALL,
    calls: [{ name: "read_file", args: {} }],
  });
});

Deno.test("rescued arguments arrive unchanged, whatever they hold", async () => {
  const piece = fc.oneof(
    fc.string(),
    fc.constantFrom(CALL, "</tool_call>", "</think>", "<think>", "```", '"}', "\\", "\0"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece), async (parts) => {
      const args = { path: parts.join("") };
      const { calls } = await normalise(
        `<tool_call>${JSON.stringify({ name: "read_file", arguments: args })}</tool_call>`,
      );
      assert.deepEqual(calls, [{ name: "read_file", args }]);
    }),
    { seed: 1 },
  );
});

Deno.test("leaked reasoning is removed, with the calls that it only considered", async () => {
  for (
    const leak of [
      "<think>Hm.</think>",
      "\n<thinking>\nHm.\n</thinking>\n",
      "Hm, so.\n</think>\n\n",
      'Hm, 5" it is.</think>',
      `<think>${CALL}</think>`,
      `${CALL}</think>`,
    ]
  ) {
    assert.deepEqual(await normalise(`${leak}Four.`), { text: "Four.", calls: [] }, leak);
  }
});

Deno.test("an answer that quotes a reasoning tag is kept whole", async () => {
  for (
    const text of [
      "It ends with `</think>` there.",
      "Write <think> and </think> around it.",
      '{"findings": ["has </think> in it"]}',
    ]
  ) {
    assert.equal((await normalise(text)).text, text);
  }
});

Deno.test("a reply with nothing but reasoning is a failure, unless the output limit explains it", async () => {
  for (const text of ["", " \n", "<think>Hm.</think>", "<think>Hm, and"]) {
    await failsWith(normalise(text), "empty", /test\/model gave an empty reply/);
    assert.deepEqual(await normalise(text, { cutOff: true }), { text: "", calls: [] });
  }
});
