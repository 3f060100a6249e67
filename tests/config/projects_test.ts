import assert from "node:assert/strict";
import { findProject } from "../../src/config/find_project.ts";
import { loadProjects } from "../../src/config/projects.ts";
import { PROJECTS_TEMPLATE } from "../../src/config/templates.ts";
import { tempFolder } from "../support/temp.ts";

function load(text) {
  using home = tempFolder(text === undefined ? {} : { "projects.yaml": text });
  return loadProjects(home.path, { HOME: "/home/me" });
}

const project = (fields) => `projects:\n  - name: a\n    path: /nowhere\n    ${fields}`;

Deno.test("the example has every field, and is the template uncommented", () => {
  const example = load(Deno.readTextFileSync(new URL("../../projects.yaml.example", import.meta.url)));
  assert.deepEqual(example, [{
    name: "sales",
    path: "/home/me/code/sales",
    description: "Weekly sales figures",
    triggers: ["sales report"],
    commands: { report: "python3 report.py --region {region}", import: "python3 load.py {file}" },
    run_instructions: "Regions are EMEA, APAC and AMER.",
    requires_file: false,
    timeout: 300,
    venv: "/home/me/code/sales/.venv",
    network: ["api.example.com"],
    secrets: ["SHOP_TOKEN"],
    budget: 0.5,
    local_only: true,
  }]);
  assert.deepEqual(load(PROJECTS_TEMPLATE.replace(/^# /gm, "")), example);
});

Deno.test("no file, an empty one and the template hold no projects", () => {
  for (const text of [undefined, "", "projects:", PROJECTS_TEMPLATE]) assert.deepEqual(load(text), []);
});

Deno.test("a name and a path are enough, even if the folder is missing", () => {
  assert.deepEqual(load("projects: [{ name: 2024.10, path: /nowhere }]"), [
    {
      name: "2024.10",
      path: "/nowhere",
      triggers: [],
      commands: {},
      requires_file: false,
      secrets: [],
      local_only: false,
    },
  ]);
});

Deno.test("a network key with no hosts allows none", () => {
  assert.deepEqual(load(project("network:"))[0].network, []);
});

Deno.test("braces that are not parameters are left alone", () => {
  const command = "awk '{print $1}' {in_1} ${A-b} {a,b} {1..3} | grep -E 'x{2}' | xargs -I{} echo {}";
  assert.equal(load(project(`commands:\n      go: ${command}`))[0].commands.go, command);
});

Deno.test("a bad entry is refused with its line", () => {
  const faults = [
    ["projects:\n  - name: a", /projects.yaml:2: projects\[0\].path is missing/],
    ["- name: a", /:1: .*"projects:"/],
    [project("trigger: [x]"), /:4: .*Did you mean "triggers"/],
    [project("\n  - { name: A, path: /b }"), /:5: The name "A" is already used at .*projects.yaml:2/],
    [project("secrets: [TOKEN=abc]"), /:4: .*name of a variable/],
    [project("timeout: 5m"), /:4: .*no unit/],
    ...["https://a.example", "a.example/x", "a b", "a:99999", "a..b", "'*'"].map((host) => [
      project(`network: [${host}]`),
      /:4: projects\[0\].network\[0\] must be a host/,
    ]),
    ...["start-date", "2nd", "région"].map((name) => [project(`commands:\n      go: x {${name}}`), /:5: .*bad name/]),
  ];
  for (const [text, message] of faults) assert.throws(() => load(text), { name: "InputError", message }, text);
});

Deno.test("findProject ignores case and suggests a name", () => {
  const projects = load("projects: [{ name: sales, path: /a }, { name: blog, path: /b }]");
  assert.equal(findProject(projects, "Blog").path, "/b");
  assert.throws(() => findProject(projects, "slaes"), { name: "InputError", message: /Did you mean "sales"/ });
  assert.throws(() => findProject([], "sales"), /projects.yaml/);
});
