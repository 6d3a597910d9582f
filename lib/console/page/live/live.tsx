import { type ReactElement, useState } from 'react';
import { messageOf } from '../../../core/errors.ts';
import type { FlowView, LiveView, RunningView, TableKind } from '../../api.ts';
import type { FlowStore } from '../flow-store.ts';
import { count } from '../format.ts';
import { apiPath, post, useFetched } from '../requests.ts';
import { RowTable } from '../row-table.tsx';
import { keptTabs, Tabs } from '../tabs.tsx';
import { Chart } from './chart.tsx';
import { Timeline } from './timeline.tsx';

const POLL_MS = 500;
const SLOW_SEND_SECONDS = 20;

const EMPTY: Record<TableKind, string> = {
  rows: 'No rows yet. A window’s rows appear when the watermark reaches its end.',
  late: 'No late events. An event is late when a window that holds it has already closed.',
  rejected: 'No rejected events. An event is rejected when it cannot be read.',
};

function Rates({ running: { rates, status } }: { running: RunningView }): ReactElement {
  const top = Math.max(1, ...rates);
  const points = rates.map((rate, i) => `${120 - 2 * (rates.length - 1 - i)},${23 - (22 * rate) / top}`);
  return (
    <div className="rates">
      <span>
        <b>{count(status.events)}</b> events
      </span>
      <span>
        <b>{count(Math.round(rates.at(-1) ?? 0))}</b> a second
      </span>
      <svg viewBox="0 0 120 24" role="img" aria-label={`Recent event rates, up to ${count(Math.round(top))} a second`}>
        <polyline points={points.join(' ')} />
      </svg>
    </div>
  );
}

function Results({ running: { outputs, status, version } }: { running: RunningView }): ReactElement {
  const [kind, setKind] = useState<TableKind>('rows');
  const [chosen, choose] = useState('');
  const node = outputs.includes(chosen) ? chosen : (outputs.at(-1) ?? '');
  return (
    <section className="panel results" aria-label="Results">
      <div className="bar">
        <Tabs<TableKind>
          label="Results"
          tabs={[{ id: 'rows', text: 'Results' }, ...keptTabs(status)]}
          current={kind}
          onChange={setKind}
        />
        {kind === 'rows' && (
          <label className="check">
            Output
            <select value={node} onChange={({ target }) => choose(target.value)}>
              {outputs.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
      </div>
      <div key={`${kind} ${node}`} className="split">
        {kind === 'rows' && <Chart node={node} version={version} />}
        <RowTable label="Live rows" path={apiPath('live/table', { kind, node, version })} empty={EMPTY[kind]} />
      </div>
    </section>
  );
}

export function Live({ store, view }: { store: FlowStore; view: FlowView }): ReactElement {
  const { data: live, error } = useFetched<LiveView>(apiPath('live'), POLL_MS);
  const [slowly, setSlowly] = useState(true);
  if (!live) return <p className="empty">{error ?? 'Starting…'}</p>;
  const { running, sending } = live;
  const act = (name: string, body?: object): void => {
    post(apiPath(name), body).catch((failure) => store.notify(messageOf(failure)));
  };
  return (
    <main className="live">
      <div className="live-bar">
        <span className={`dotted ${running && !running.status.stopped ? 'good' : 'faint'}`}>{live.target}</span>
        {running && <Rates running={running} />}
        {running && live.canSend && (
          <div className="actions">
            {!view.samples.length && <span className="faint">Choose a sample in Design to send it.</span>}
            <label className="check">
              <input type="checkbox" checked={slowly} onChange={({ target }) => setSlowly(target.checked)} />
              over {SLOW_SEND_SECONDS} seconds
            </label>
            <button
              type="button"
              className="primary"
              disabled={!view.samples.length || Boolean(sending)}
              onClick={() => act('live/send', { seconds: slowly ? SLOW_SEND_SECONDS : 0 })}
            >
              {sending ? `Sending… ${Math.floor((100 * sending.sent) / (sending.total || 1))}%` : 'Send the sample'}
            </button>
            {live.canRestart && (
              <button type="button" title="Empty the streams and tables" onClick={() => act('live/restart')}>
                Start over
              </button>
            )}
          </div>
        )}
      </div>
      {running?.status.stopped && <p className="banner bad">The flow has stopped. {running.status.stopped.message}</p>}
      {live.notes.map((note) => (
        <p key={note} className={running ? 'banner warning' : 'empty'}>
          {note}
        </p>
      ))}
      {running && <Timeline running={running} />}
      {running && <Results running={running} />}
    </main>
  );
}
