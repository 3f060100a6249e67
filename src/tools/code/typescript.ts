import { parse, type ParseError, type ParserPlugin } from "@babel/parser";
import { ToolError } from "../../base/errors.ts";
import { withTimeLimit } from "../text/time_limit.ts";
import { type CodeOutline, type Mention, type SourceFile, unchecked } from "./outline.ts";

/** The few fields of Babel's nodes that matter here. */
interface Node {
  type: string;
  loc: { start: { line: number } };
  name?: string;
  value?: unknown;
  importKind?: string;
  exportKind?: string;
  source?: Node;
  expression?: Node;
  callee?: Node;
  object?: Node;
  property?: Node;
  key?: Node;
  typeName?: Node;
  computed?: boolean;
  local?: Node;
  imported?: Node;
  arguments?: Node[];
  specifiers?: Node[];
}

const LIMIT_MS = 3_000;
const PLUGINS: ParserPlugin[] = [
  "typescript",
  "decorators",
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "sourcePhaseImports",
];
/** Of the faults that Babel can read past, only these surely stop Deno too. The rest include mere type errors. */
const SURE_FAULTS = /^(MissingSemicolon|Unexpected(Token|Keyword)|Unterminated|InvalidLhs|Illegal(Return|Break))/;

/** `standalone` code has no files of its own. */
export function outlineTypeScript(source: SourceFile, { standalone = false } = {}): CodeOutline {
  try {
    return withTimeLimit(LIMIT_MS, "it is too large or nested too deeply", () => outline(source, standalone));
  } catch (error) {
    if (error instanceof ToolError) return unchecked(error.message);
    if (!(error instanceof SyntaxError)) throw error;
    const { message, loc } = error as ParseError;
    return { syntax: { message: message.replace(/\.? \(\d+:\d+\)$/, ""), line: loc.line }, imports: [], calls: [] };
  }
}

function outline({ file, text }: SourceFile, standalone: boolean): CodeOutline {
  const { program, errors } = parse(text.replace(/^\ufeff/, ""), {
    sourceType: /\.c[jt]s$/.test(file) ? "commonjs" : "module",
    plugins: file.endsWith("x") ? [...PLUGINS, "jsx"] : PLUGINS,
    errorRecovery: true,
    attachComment: false,
    createImportExpressions: true,
  });
  const fault = errors?.find(({ reasonCode }) => SURE_FAULTS.test(reasonCode));
  if (fault) throw fault;

  const nodes = nodesIn(program);
  const aliases = new Map(nodes.flatMap(aliasesIn));
  const [imports, calls]: [Mention[], Mention[]] = [[], []];
  for (const node of nodes) {
    const { line } = node.loc.start;
    if (node.callee) calls.push({ name: dottedName(node.callee, aliases), line });
    const specifier = specifierIn(node);
    const name = specifier && moduleName(specifier);
    if (name !== undefined && (standalone || !/^\.{0,2}\//.test(name))) imports.push({ name, line });
  }
  return { imports, calls, ...standalone && { uses: usesIn(nodes, aliases) } };
}

function usesIn(nodes: Node[], aliases: Map<string, string>): Mention[] {
  // Keys and types are no variables, and `require("name")` is among the imports.
  const others = new Set(nodes.flatMap(({ computed, property, key, typeName, callee }) => [
    ...computed ? [] : [property, key],
    typeName,
    callee?.name === "require" ? callee : undefined,
  ]));
  return nodes.filter((node) => node.object || node.type === "Identifier" && !others.has(node))
    .map((node) => ({ name: dottedName(node, aliases), line: node.loc.start.line }));
}

function nodesIn(root: object): Node[] {
  const nodes = [root as Node];
  for (const node of nodes) {
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") nodes.push(child);
  }
  return nodes;
}

function specifierIn(node: Node): Node | undefined {
  if (node.importKind === "type" || node.exportKind === "type" || node.type === "TSImportType") return undefined;
  if (node.type === "TSExternalModuleReference") return node.expression;
  return node.callee?.name === "require" ? node.arguments?.[0] : node.source;
}

function moduleName({ value }: Node): string {
  return typeof value === "string" ? value : "";
}

function aliasesIn({ source, specifiers = [] }: Node): [string, string][] {
  if (!source) return [];
  const module = moduleName(source).replace(/^node:|\/promises$/g, "");
  return specifiers.map(({ local, imported }) => [local?.name ?? "", imported ? `${module}.${imported.name}` : module]);
}

function dottedName({ name, object, property }: Node, aliases: Map<string, string>): string {
  if (object) {
    return `${dottedName(object, aliases)}.${property?.name ?? property?.value}`.replace(/^(globalThis|self)\./, "");
  }
  return name ? aliases.get(name) ?? name : "?";
}
