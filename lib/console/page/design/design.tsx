import { ReactFlowProvider, type XYPosition } from '@xyflow/react';
import { type ReactElement, useState } from 'react';
import type { FlowView, PreviewView } from '../../api.ts';
import { asObject, type JsonObject } from '../../json-data.ts';
import { connect, freeName, portsOf, removeNode, renameNode, withNode } from '../edits.ts';
import type { FlowStore } from '../flow-store.ts';
import { FlowForm, NodeForm } from '../form/inspector.tsx';
import { nodeSchemas, type Schema } from '../form/schema.ts';
import { Icon } from '../icons.tsx';
import { apiPath, useFetched } from '../requests.ts';
import { Canvas, DRAGGED_TYPE } from './canvas.tsx';
import { useLayout } from './layout.ts';
import { Preview } from './preview.tsx';

interface DesignProps {
  store: FlowStore;
  view: FlowView;
  flow: JsonObject;
}

export function Design({ store, view, flow }: DesignProps): ReactElement {
  const schema = useFetched<Schema>(apiPath('schema')).data;
  const [chosen, select] = useState<string>();
  const [replay, setReplay] = useState(false);
  const previewQuery = { replay, version: view.previewVersion };
  const preview = useFetched<PreviewView>(apiPath('preview', previewQuery));
  const layout = useLayout(flow, view.path);
  const nodes = asObject(flow.nodes);
  const selected = chosen !== undefined && Object.hasOwn(nodes, chosen) ? chosen : undefined;

  const add = (type: string, position?: XYPosition): void => {
    const name = freeName(nodes, type);
    const input = position || !portsOf(type) ? undefined : selected;
    store.edit((old) => connect(withNode(old, name, { type }), name, 0, input));
    if (position) layout.pin([[name, position]]);
    else layout.tidy();
    select(name);
  };

  const rename = (from: string, to: string): void => {
    if (layout.pinned) layout.pin([[to, layout.positions.get(from) as XYPosition]]);
    store.edit((old) => renameNode(old, from, to));
    select((current) => (current === from ? to : current));
  };

  return (
    <main className="design">
      <nav className="palette" aria-label="Add a node">
        <h2>Nodes</h2>
        {[...nodeSchemas(schema)].map(([type, { title, description }]) => (
          <button
            key={type}
            type="button"
            className="quiet"
            aria-label={`Add ${title}`}
            title={description}
            disabled={Boolean(view.locked)}
            draggable={!view.locked}
            onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, type)}
            onClick={() => add(type)}
          >
            <Icon name={type} />
            {title}
          </button>
        ))}
        {!view.locked && <p className="faint">Drag one to the canvas, or click to add it after the selected node.</p>}
      </nav>
      <div className="stage">
        {view.locked && <p className="banner">{view.locked}</p>}
        {view.problems.map(({ message }) => (
          <p key={message} className="banner bad">
            {message}
          </p>
        ))}
        <ReactFlowProvider>
          <Canvas
            flow={flow}
            view={view}
            layout={layout}
            rows={new Map(preview.data?.counts)}
            selected={selected}
            edit={store.edit}
            onSelect={select}
            onAdd={add}
          />
        </ReactFlowProvider>
      </div>
      <aside className="inspector" aria-label="Settings">
        {schema && selected === undefined && <FlowForm schema={schema} flow={flow} view={view} edit={store.edit} />}
        {schema && selected !== undefined && (
          <NodeForm
            schema={schema}
            flow={flow}
            view={view}
            edit={store.edit}
            name={selected}
            onRename={(to) => rename(selected, to)}
            onRemove={() => store.edit((old) => removeNode(old, selected))}
          />
        )}
      </aside>
      <Preview
        store={store}
        view={view}
        flow={flow}
        selected={selected}
        query={previewQuery}
        preview={preview}
        onReplay={setReplay}
      />
    </main>
  );
}
