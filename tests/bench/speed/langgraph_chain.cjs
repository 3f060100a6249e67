/** node langgraph_chain.cjs LENGTH DATABASE: a chain of nodes that each add one, checkpointed in SQLite. */
const { argv } = require("node:process");
const { Annotation, END, START, StateGraph } = require("@langchain/langgraph");
const { SqliteSaver } = require("@langchain/langgraph-checkpoint-sqlite");

const length = Number(argv[2]);
const graph = new StateGraph(Annotation.Root({ sum: Annotation() }));
let startedMs;
for (let n = 1; n <= length; n++) {
  graph.addNode(`n${n}`, ({ sum }) => {
    startedMs ??= performance.now();
    return { sum: sum + 1 };
  });
  graph.addEdge(n === 1 ? START : `n${n - 1}`, `n${n}`);
}
graph.addEdge(`n${length}`, END)
  .compile({ checkpointer: SqliteSaver.fromConnString(argv[3]) })
  .invoke({ sum: 0 }, { recursionLimit: length + 1, configurable: { thread_id: crypto.randomUUID() } })
  .then(({ sum }) => console.log(JSON.stringify({ sum, tookMs: performance.now() - startedMs })));
