/** The files of a new agent, which works as it is. */
import { basename, dirname, join } from "node:path";
import { entriesOf } from "../../../sandbox/paths.ts";
import { explainFileError } from "../../base/text_file.ts";
import { formatYaml } from "../../config/yaml.ts";
import { InputError } from "../../base/errors.ts";
import { AgentName, type EntryPoint, MANIFEST } from "../manifest.ts";
import python from "./agent.py" with { type: "text" };
import typescript from "./agent.ts" with { type: "text" };

const STARTERS = {
  python: {
    entryPoint: "src/agent:create_agent",
    dependencies: "requirements.txt",
    files: {
      "requirements.txt": "# One package a line, such as:\n# anthropic\n",
      "src/agent.py": python,
      ".gitignore": ".env\n.venv/\n__pycache__/\n",
    },
  },
  typescript: {
    entryPoint: "src/agent:createAgent",
    dependencies: "package.json",
    files: {
      "package.json": `${JSON.stringify({ private: true, type: "module", dependencies: {} }, null, 2)}\n`,
      "src/agent.ts": typescript,
      ".gitignore": ".env\nnode_modules/\n",
    },
  },
};

/** Returns the names of the files. */
export function writeStarter(folder: string, language: EntryPoint["language"]): string[] {
  const name = basename(folder);
  const { error } = AgentName.safeParse(name);
  if (error) throw new InputError(`An agent's name ${error.issues[0]?.message}.`);
  const files = { [MANIFEST]: manifestFor(name, language), ...STARTERS[language].files };
  if (entriesOf(folder).some((entry) => entry.name !== ".git")) {
    throw new InputError(`${folder} is not empty. Choose another name.`);
  }
  try {
    for (const [file, text] of Object.entries(files)) {
      Deno.mkdirSync(dirname(join(folder, file)), { recursive: true });
      Deno.writeTextFileSync(join(folder, file), text, { createNew: true });
    }
  } catch (error) {
    throw new InputError(`Cannot make ${folder}: ${explainFileError(error)}.`, { cause: error });
  }
  return Object.keys(files);
}

function manifestFor(name: string, language: EntryPoint["language"]): string {
  const { entryPoint, dependencies } = STARTERS[language];
  return `${formatYaml({ name })}version: 0.1.0
description: Says back what you say, and counts your messages
# display_name: My Agent
# author:
#   name: Your name
#   github: your-handle

runtime:
  entry_point: ${entryPoint}
  dependencies: ${dependencies}
  # default_model:
  #   provider: anthropic
  #   model: claude-haiku-5-5
  resources:
    max_memory: 1GB
    max_cpu: 1
    max_duration: 300 # seconds for a message
    max_session_duration: 3600 # seconds in all

# What is not declared here is denied.
permissions:
  network:
    # - domain: api.anthropic.com
    #   reason: Asks Claude
  filesystem:
    workspace: none # or readonly, or readwrite
`;
}
