import {
  Background,
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeChangeset,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { memo, type ReactNode, useEffect, useMemo } from "react";
import { printable } from "../../base/terminal_text.ts";
import { count, oneLine } from "../../base/text.ts";
import type { Args } from "../../protocol/conversation.ts";
import { briefArgs } from "../../protocol/describe_entry.ts";
import { isToolNode, type PlanNode } from "../../protocol/plan.ts";
import type { NodeStatus, RunView } from "../../protocol/run_view.ts";
import { type GridPosition, placeNodes } from "./layers.ts";
import { Status } from "./parts.tsx";

const BOX = { width: 220, height: 72 };
const CELL = { width: 244, height: 108 };
const MARGIN_PX = 20;
const READABLE_ZOOM = 0.6;
/** With more nodes than this, only what is in view is drawn, and so only that can be reached with Tab. */
const MAX_DRAWN_NODES = 400;
/** With more nodes than this, only the edges of the chosen node stand out. */
const MAX_CLEAR_EDGES = 40;

type BoxNode = Node<{ node: PlanNode; status: NodeStatus; tokens: number; edited?: Args }>;

const NODE_TYPES = { box: memo(Box) };
const HINT = "Press Enter to see this node's details.";
const LABELS = { "node.a11yDescription.default": HINT, "node.a11yDescription.keyboardDisabled": HINT };
const EDGE_OPTIONS = { selectable: false, markerEnd: { type: MarkerType.ArrowClosed, width: 14, height: 14 } };

interface GraphProps {
  view: RunView;
  editedArgs: Map<string, Args>;
  selected?: string;
  onSelect(node?: string): void;
}

export function Graph({ view, editedArgs, selected, onSelect }: GraphProps): ReactNode {
  // The view changes in place, and nodes are only ever added.
  const { places, edges } = useMemo(() => shapeOf(view), [view, view.nodes.size]);
  const markedEdges = useMemo(
    () =>
      edges.map((edge) => edge.source === selected || edge.target === selected ? { ...edge, className: "near" } : edge),
    [edges, selected],
  );

  const nodes = [...places].map(([id, { row, column }]): BoxNode => {
    const { node, status, tokens } = view.nodes.get(id)!;
    return {
      id,
      type: "box",
      position: { x: column * CELL.width - BOX.width / 2, y: row * CELL.height },
      ...BOX,
      measured: BOX,
      data: { node, status, tokens, edited: editedArgs.get(id) },
      selected: id === selected,
      ariaRole: "button",
      ariaLabel: `${id}, ${status}`,
    };
  });

  // In a narrow window the graph is part of a page that scrolls, and must not catch the wheel.
  const isStacked = matchMedia("(width < 1000px)").matches;

  function select(changes: NodeChangeset<BoxNode>): void {
    for (const change of changes) if (change.type === "select" && change.selected) onSelect(change.id);
  }

  return (
    <ReactFlow
      aria-label="Plan graph"
      nodes={nodes}
      edges={markedEdges}
      className={edges.length > MAX_CLEAR_EDGES ? "crowded" : undefined}
      ariaLabelConfig={LABELS}
      nodeTypes={NODE_TYPES}
      defaultEdgeOptions={EDGE_OPTIONS}
      onNodesChange={select}
      onPaneClick={() => onSelect(undefined)}
      nodesDraggable={false}
      nodesConnectable={false}
      edgesFocusable={false}
      deleteKeyCode={null}
      selectionKeyCode={null}
      panActivationKeyCode={null}
      onlyRenderVisibleElements={nodes.length > MAX_DRAWN_NODES}
      panOnScroll={!isStacked}
      preventScrolling={!isStacked}
      zoomOnScroll={false}
      minZoom={0.05}
      maxZoom={1.5}
    >
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={{ maxZoom: 1 }} />
      <Framing places={places} />
    </ReactFlow>
  );
}

function shapeOf({ nodes, planned }: RunView): { places: Map<string, GridPosition>; edges: Edge[] } {
  const all = [...nodes.values()].map(({ node }) => node);
  const needed = new Set(all.flatMap(({ needs }) => needs));
  const planSize = planned?.plan.nodes.length ?? 0;
  const ends = all.slice(0, planSize).map(({ id }) => id).filter((id) => !needed.has(id));
  // A repair needs no node's output, but comes after the plan and the repair before it.
  const linked = all.map(({ id, needs }, index) => (
    { id, needs: index < planSize ? [...new Set(needs)] : index === planSize ? ends : [all[index - 1]!.id] }
  ));
  return {
    places: placeNodes(linked),
    edges: linked.flatMap(({ id, needs }) => needs.map((need) => ({ id: `${need} ${id}`, source: need, target: id }))),
  };
}

/** Shows the whole graph if it can still be read, and otherwise its top. */
function Framing({ places }: { places: Map<string, GridPosition> }): null {
  const { setViewport, viewportInitialized } = useReactFlow();
  const paneWidth = useViewportStore(({ width }) => width);
  const paneHeight = useViewportStore(({ height }) => height);
  useEffect(() => {
    const width = 2 * Math.max(...[...places.values()].map(({ column }) => column)) * CELL.width + BOX.width;
    const height = Math.max(...[...places.values()].map(({ row }) => row)) * CELL.height + BOX.height;
    const fitting = Math.min((paneWidth - 2 * MARGIN_PX) / width, (paneHeight - 2 * MARGIN_PX) / height, 1);
    const zoom = Math.max(fitting, READABLE_ZOOM);
    setViewport({ zoom, x: paneWidth / 2, y: Math.max(MARGIN_PX, (paneHeight - height * zoom) / 2) });
  }, [places, paneWidth, paneHeight, viewportInitialized]);
  return null;
}

function Box({ data: { node, status, tokens, edited } }: NodeProps<BoxNode>): ReactNode {
  return (
    <div className={`box is-${status}`}>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <div>
        <strong title={node.id}>{node.id}</strong>
        <Status status={status} />
      </div>
      <div className="quiet">
        <span>{isToolNode(node) ? printable(node.tool) : "model"}</span>
        {node.risk ? <span className="warning">high risk</span> : tokens > 0 && <span>{count(tokens, "token")}</span>}
      </div>
      <code>{printable(isToolNode(node) ? briefArgs(edited ?? node.args) : oneLine(node.prompt, 80))}</code>
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </div>
  );
}
