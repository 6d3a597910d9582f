import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import type { ReactElement } from 'react';
import type { NodeView } from '../../api.ts';
import { asObject, isObject, type Json, type JsonObject } from '../../json-data.ts';
import { portsOf } from '../edits.ts';
import { plural } from '../format.ts';
import { Icon } from '../icons.tsx';

export type CardNode = Node<{ settings: JsonObject; view?: NodeView; rows?: number }, 'card'>;

const STATE_NAMES = { unconfigured: 'Unconfigured', valid: 'Valid', error: 'Error' };

export function StateBadge({ state }: Pick<NodeView, 'state'>): ReactElement {
  return (
    <span className={`state ${state}`}>
      <Icon name={state} />
      {STATE_NAMES[state]}
    </span>
  );
}

function words(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(words).join(', ');
  return isObject(value) ? Object.entries(value).flat().map(words).join(' ') : `${value ?? ''}`;
}

function summary({ settings, view }: CardNode['data']): string {
  const prefixed = (prefix: string, value: Json | undefined): string => words(value) && `${prefix}${words(value)}`;
  const window = asObject(settings.window ?? view?.reusableWindow);
  const time = asObject(settings.time);
  return [
    prefixed('time: ', time.field ?? settings.time),
    prefixed('waits ', time.outOfOrderness),
    words(settings.where ?? settings.module),
    prefixed('sets ', Object.keys(asObject(settings.set))),
    prefixed(`top ${words(settings.n)}, `, settings.orderBy),
    [words(window.type), words(window.size ?? window.gap), prefixed('every ', window.every)].join(' ').trim(),
    prefixed('by ', settings.groupBy ?? settings.by ?? Object.keys(asObject(settings.on))),
  ]
    .filter(Boolean)
    .join(' · ');
}

export function NodeCard({ id, data }: NodeProps<CardNode>): ReactElement {
  const { settings, view, rows } = data;
  const state = view?.state ?? 'unconfigured';
  const text = view?.problems[0]?.message ?? summary(data);
  const ports = Array.from({ length: portsOf(settings.type) }, (_, port) => port);
  return (
    <div className={`card ${state}`}>
      {ports.map((port) => (
        <Handle
          key={port}
          id={`${port}`}
          type="target"
          position={Position.Left}
          style={{ top: `${(100 * (port + 1)) / (ports.length + 1)}%` }}
        />
      ))}
      <div className="card-title">
        <Icon name={words(settings.type)} />
        <strong>{id}</strong>
        {id !== settings.type && <span className="faint">{words(settings.type)}</span>}
      </div>
      <p title={text}>{text.split('\n')[0]}</p>
      <div className="card-foot">
        <StateBadge state={state} />
        {rows !== undefined && <span className="faint">{plural(rows, 'row')}</span>}
        {state === 'valid' && view?.output && <span className="tag accent">output</span>}
      </div>
      <Handle type="source" position={Position.Right} />
    </div>
  );
}
