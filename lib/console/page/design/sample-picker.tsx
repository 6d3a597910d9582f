import { type ReactElement, useRef, useState } from 'react';
import type { FlowView } from '../../api.ts';
import type { FlowStore } from '../flow-store.ts';

interface SamplePickerProps {
  store: FlowStore;
  view: FlowView;
  source: string;
}

export function SamplePicker({ store, view, source }: SamplePickerProps): ReactElement {
  const file = useRef<HTMLInputElement>(null);
  const dialog = useRef<HTMLDialogElement>(null);
  const [text, setText] = useState('');
  const sample = view.samples.find((candidate) => candidate.source === source);
  const submit = (): void => {
    // The mark says UTF-8, whatever the source's `encoding` is.
    store.setSample(source, 'pasted events', new Blob(['\ufeff', text]));
    dialog.current?.close();
  };
  return (
    <div className="sample">
      {sample && (
        <span className="faint path" title={sample.name}>
          {sample.name}
        </span>
      )}
      <button type="button" onClick={() => file.current?.click()}>
        Choose file…
      </button>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        Paste…
      </button>
      <input
        ref={file}
        type="file"
        hidden
        aria-label={`Sample file for ${source}`}
        onChange={({ target }) => {
          const chosen = target.files?.[0];
          if (chosen) store.setSample(source, chosen.name, chosen);
          target.value = '';
        }}
      />
      <dialog ref={dialog} aria-label={`Sample events for ${source}`} className="nokey">
        <h2>Sample events for {source}</h2>
        <p className="faint">One JSON object a line, or CSV if that is the source’s format. They are not saved.</p>
        <textarea
          aria-label="Events"
          value={text}
          wrap="off"
          spellCheck={false}
          placeholder='{"ts": "2026-03-07T09:15:00Z", "product": "desk", "price": 420}'
          onChange={({ target }) => setText(target.value)}
        />
        <div className="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="button" className="primary" disabled={!text.trim()} onClick={submit}>
            Use these events
          </button>
        </div>
      </dialog>
    </div>
  );
}
