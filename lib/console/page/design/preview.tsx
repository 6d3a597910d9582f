import { type ReactElement, useState } from 'react';
import type { FlowView, PreviewView, TableKind } from '../../api.ts';
import { asObject, inputsOf, type JsonObject, nodesOf } from '../../json-data.ts';
import type { FlowStore } from '../flow-store.ts';
import { apiPath, type Fetched } from '../requests.ts';
import { RowTable } from '../row-table.tsx';
import { keptTabs, Tabs } from '../tabs.tsx';
import { SamplePicker } from './sample-picker.tsx';

interface PreviewProps {
  store: FlowStore;
  view: FlowView;
  flow: JsonObject;
  selected: string | undefined;
  query: { replay: boolean; version: string };
  preview: Fetched<PreviewView>;
  onReplay(replay: boolean): void;
}

/** The sources that feed a node. */
function sourcesBehind(flow: JsonObject, name: string): string[] {
  const upstream = new Set([name]);
  const settingsOf = (node: string): JsonObject => asObject(asObject(flow.nodes)[node]);
  for (const node of upstream) for (const input of inputsOf(settingsOf(node))) if (input) upstream.add(input);
  return [...upstream].filter((node) => settingsOf(node).type === 'source');
}

export function Preview({ store, view, flow, selected, query, preview, onReplay }: PreviewProps): ReactElement {
  const [kind, setKind] = useState<TableKind>('rows');
  const node = selected ?? nodesOf(flow).at(-1)?.[0] ?? '';
  const sources = sourcesBehind(flow, node);
  const unsampled = sources.find((name) => !view.samples.some((sample) => sample.source === name));
  const source = unsampled ?? sources.at(0);
  const rows = new Map(preview.data?.counts).get(node);

  const whyEmpty = (): string => {
    if (!source) return 'Each node’s rows appear here once it reads a source with sample events.';
    if (unsampled) return `Choose or paste sample events for ${unsampled} to see each node’s rows as you edit.`;
    if (kind === 'late' && !query.replay) return 'A complete file has no late events. Tick Replay to see a stream’s.';
    if (kind !== 'rows') return `No event of the sample is ${kind}.`;
    return rows === undefined ? `Rows appear when ${node} and the nodes before it are valid.` : `${node} has no rows.`;
  };

  return (
    <section className="preview" aria-label="Preview">
      <div className="bar">
        <Tabs<TableKind>
          label="Preview"
          tabs={[{ id: 'rows', text: node ? `Rows of ${node}` : 'Rows', count: rows }, ...keptTabs(preview.data)]}
          current={kind}
          onChange={setKind}
        />
        <label className="check" title="Advance the watermark after every event, so that events can be late">
          <input type="checkbox" checked={query.replay} onChange={({ target }) => onReplay(target.checked)} />
          Replay
        </label>
        {source && <SamplePicker key={source} store={store} view={view} source={source} />}
      </div>
      {(preview.error ? [preview.error] : preview.data?.notes)?.map((note) => (
        <p key={note} className="banner warning">
          {note}
        </p>
      ))}
      <RowTable
        key={`${kind} ${node}`}
        label="Preview rows"
        path={apiPath('preview/table', { ...query, kind, node })}
        empty={whyEmpty()}
      />
    </section>
  );
}
