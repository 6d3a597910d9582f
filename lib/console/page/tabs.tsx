import type { KeyboardEvent, ReactElement } from 'react';
import type { TableKind } from '../api.ts';
import { count } from './format.ts';

interface TabsProps<Id extends string> {
  label: string;
  tabs: { id: Id; text: string; count?: number; alarming?: boolean }[];
  current: Id;
  onChange(id: Id): void;
}

export function keptTabs(counts?: { late: number; rejected: number }): TabsProps<TableKind>['tabs'] {
  return [
    { id: 'late', text: 'Late', count: counts?.late, alarming: true },
    { id: 'rejected', text: 'Rejected', count: counts?.rejected, alarming: true },
  ];
}

export function Tabs<Id extends string>({ label, tabs, current, onChange }: TabsProps<Id>): ReactElement {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (tabs.findIndex(({ id }) => id === current) + step + tabs.length) % tabs.length;
    onChange(tabs[next].id);
    event.currentTarget.querySelectorAll('button')[next].focus();
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-selected={tab.id === current}
          tabIndex={tab.id === current ? 0 : -1}
          onClick={() => onChange(tab.id)}
        >
          {tab.text}
          {tab.count !== undefined && (
            <span className={tab.alarming && tab.count ? 'tag warning' : 'tag'}>{count(tab.count)}</span>
          )}
        </button>
      ))}
    </div>
  );
}
