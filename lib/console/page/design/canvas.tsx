import {
  Background,
  Controls,
  type Edge,
  type OnNodesChange,
  Panel,
  ReactFlow,
  useReactFlow,
  type XYPosition,
} from '@xyflow/react';
import { type DragEvent, type ReactElement, useEffect, useState } from 'react';
import type { FlowView } from '../../api.ts';
import { inputsOf, type JsonObject, nodesOf } from '../../json-data.ts';
import { connect, portsOf, removeNode } from '../edits.ts';
import type { FlowStore } from '../flow-store.ts';
import { type Layout, NODE_SIZE } from './layout.ts';
import { type CardNode, NodeCard } from './node-card.tsx';

export const DRAGGED_TYPE = 'application/x-tidemark-node';

const NODE_TYPES = { card: NodeCard };
const FIT = { maxZoom: 1, padding: 0.08 };

interface CanvasProps {
  flow: JsonObject;
  view: FlowView;
  layout: Layout;
  rows: Map<string, number>;
  selected: string | undefined;
  edit: FlowStore['edit'];
  onSelect(name: string | undefined): void;
  onAdd(type: string, position: XYPosition): void;
}

function edgesOf(flow: JsonObject, selected: string | undefined): Edge[] {
  const names = new Set(nodesOf(flow).map(([name]) => name));
  return nodesOf(flow).flatMap(([target, settings]) =>
    inputsOf(settings).flatMap((source, port) => {
      if (source === undefined || !names.has(source) || port >= portsOf(settings.type)) return [];
      const id = `${port} ${target}`;
      const ariaLabel = `${target} reads ${source}`;
      return { id, source, target, targetHandle: `${port}`, selected: id === selected, ariaLabel };
    }),
  );
}

export function Canvas({ flow, view, layout, rows, selected, edit, onSelect, onAdd }: CanvasProps): ReactElement {
  const { screenToFlowPosition, fitView } = useReactFlow();
  const [selectedEdge, setSelectedEdge] = useState<string>();
  const nodes = nodesOf(flow).map(
    ([name, settings]): CardNode => ({
      id: name,
      type: 'card',
      ariaLabel: `Node ${name}`,
      ...NODE_SIZE,
      measured: NODE_SIZE,
      position: layout.positions.get(name) as XYPosition,
      selected: name === selected,
      data: { settings, view: view.nodes.find((node) => node.name === name), rows: rows.get(name) },
    }),
  );

  // Fitting an empty canvas later would move the first node from where it was dropped.
  const [openedWithNodes] = useState(nodes.length > 0);
  const arrangement = layout.pinned ? undefined : layout.positions;
  useEffect(() => {
    if (arrangement?.size) fitView(FIT);
  }, [arrangement, fitView]);

  const onNodesChange: OnNodesChange<CardNode> = (changes) => {
    const moves = changes.getByType('position').flatMap(({ id, position }) => (position ? [{ id, position }] : []));
    if (moves.length) layout.pin(moves.map(({ id, position }) => [id, position]));
    const selections = changes.getByType('select');
    if (selections.length) onSelect(selections.find((change) => change.selected)?.id);
  };

  const onDrop = (event: DragEvent): void => {
    event.preventDefault();
    const type = event.dataTransfer.getData(DRAGGED_TYPE);
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    if (type) onAdd(type, { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 });
  };

  return (
    <section className="canvas" aria-label="Canvas">
      <ReactFlow<CardNode>
        nodes={nodes}
        edges={edgesOf(flow, selectedEdge)}
        nodeTypes={NODE_TYPES}
        onNodesChange={onNodesChange}
        onEdgesChange={(changes) => setSelectedEdge(changes.getByType('select').find((change) => change.selected)?.id)}
        onConnect={({ source, target, targetHandle }) =>
          edit((old) => connect(old, target, Number(targetHandle), source))
        }
        isValidConnection={({ source, target }) => source !== target}
        onDelete={(gone) =>
          edit((old) => {
            const cut = gone.edges.reduce(
              (f, edge) => connect(f, edge.target, Number(edge.targetHandle), undefined),
              old,
            );
            return gone.nodes.reduce((f, node) => removeNode(f, node.id), cut);
          })
        }
        onDragOver={(event) => event.preventDefault()}
        onDrop={onDrop}
        nodesConnectable={!view.locked}
        deleteKeyCode={view.locked ? null : ['Delete', 'Backspace']}
        multiSelectionKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        minZoom={0.2}
        fitView={openedWithNodes}
        fitViewOptions={FIT}
        connectionRadius={40}
      >
        <Background gap={20} />
        <Controls showInteractive={false} orientation="horizontal" fitViewOptions={FIT} />
        {layout.pinned && nodes.length > 1 && (
          <Panel position="top-right">
            <button type="button" onClick={layout.tidy}>
              Tidy up
            </button>
          </Panel>
        )}
      </ReactFlow>
      {!nodes.length && !view.locked && (
        <div className="empty overlay">
          <h2>Start with a source</h2>
          <p>Drag it here from the left, or click it. Then add the nodes that read it.</p>
        </div>
      )}
    </section>
  );
}
