import { type ReactElement, useEffect, useState, useSyncExternalStore } from 'react';
import type { FlowView } from '../api.ts';
import { Design } from './design/design.tsx';
import { type FlowState, FlowStore } from './flow-store.ts';
import { IconButton } from './icons.tsx';
import { Live } from './live/live.tsx';
import { Tabs } from './tabs.tsx';

type Screen = 'design' | 'live';

const store = new FlowStore();
store.watch();

addEventListener('focusout', () => store.endGesture());

addEventListener('beforeunload', (event) => {
  if (store.state.draft) event.preventDefault();
});

addEventListener('keydown', (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || (key !== 'z' && key !== 'y')) return;
  // Text that is not in the flow yet has the browser's own undo.
  if ((event.target as Element).matches('textarea, [data-uncommitted="true"]')) return;
  event.preventDefault();
  store.travel(key === 'y' || event.shiftKey ? 'redo' : 'undo');
});

function saveState({ draft, failure }: FlowState, view: FlowView): [tone: string, text: string] {
  if (failure) return ['bad', draft ? 'Not saved' : 'Disconnected'];
  if (draft) return ['faint', 'Saving…'];
  if (view.locked) return ['faint', 'Read-only'];
  return view.exists ? ['good', 'Saved'] : ['faint', 'New file'];
}

export function App(): ReactElement {
  const state = useSyncExternalStore(store.subscribe, () => store.state);
  const [screen, setScreen] = useState<Screen>(location.hash === '#live' ? 'live' : 'design');
  const { view, draft, failure, notice } = state;
  const definition = draft ?? view?.definition ?? {};
  const name = typeof definition.name === 'string' ? definition.name : 'Untitled flow';
  useEffect(() => {
    document.title = `${name} · Tidemark`;
    history.replaceState(null, '', `#${screen}`);
  }, [name, screen]);
  if (!view) return <p className="empty">{failure?.message ?? 'Loading…'}</p>;

  const [tone, saved] = saveState(state, view);
  return (
    <>
      <header className="masthead">
        <div className="identity">
          <img src="icon.svg" alt="Tidemark" width={24} height={24} />
          <h1>{name}</h1>
          <span className="faint path" title={view.path}>
            {view.path.split(/[\\/]/).at(-1)}
          </span>
        </div>
        <Tabs<Screen>
          label="View"
          tabs={[
            { id: 'design', text: 'Design' },
            { id: 'live', text: 'Live' },
          ]}
          current={screen}
          onChange={setScreen}
        />
        <div className="saving">
          <output className={`dotted ${tone}`} aria-label="Save state">
            {saved}
          </output>
          <IconButton
            icon="undo"
            label="Undo"
            disabled={!view.canUndo && !draft}
            onClick={() => store.travel('undo')}
          />
          <IconButton icon="redo" label="Redo" disabled={!view.canRedo} onClick={() => store.travel('redo')} />
        </div>
      </header>
      <div role="alert">
        {failure && <p className="banner bad">{failure.message}</p>}
        {notice && (
          <p className="banner warning">
            {notice} <IconButton icon="close" label="Dismiss" onClick={() => store.notify(undefined)} />
          </p>
        )}
      </div>
      {screen === 'design' ? (
        <Design store={store} view={view} flow={definition} />
      ) : (
        <Live store={store} view={view} />
      )}
    </>
  );
}
