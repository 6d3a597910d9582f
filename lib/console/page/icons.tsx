import type { ReactElement } from 'react';

const PATHS = new Map(
  Object.entries({
    source: 'M2 5q2-2.5 4 0t4 0 4 0M2 11q2-2.5 4 0t4 0 4 0',
    filter: 'M2 3h12L9.5 8.5V13l-3-1.5v-3z',
    transform: 'M2 5h11M10.5 2.5 13 5l-2.5 2.5M14 11H3M5.5 8.5 3 11l2.5 2.5',
    dedupe: 'M6 6h8v8H6zM3 10H2V2h8v1',
    aggregate: 'M12.5 4.5V3h-9L8 8l-4.5 5h9v-1.5',
    topN: 'M2 4h12M2 8h8M2 12h4',
    join: 'M2 3.5h2.5L9 8h5M2 12.5h2.5L9 8',
    sort: 'M4 2.5v11M1.5 11 4 13.5 6.5 11M9 4h2M9 8h3.5M9 12h5',
    process: 'M5 4 1.5 8 5 12M11 4l3.5 4-3.5 4M9 3 7 13',
    undo: 'M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
    redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
    close: 'M4 4l8 8M12 4l-8 8',
    add: 'M8 3v10M3 8h10',
    valid: 'M3 8.5 6.5 12 13 4.5',
    error: 'M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.1',
    unconfigured: 'M3 13l.7-3L11 2.7 13.3 5 6 12.3z',
  }),
);

export function Icon({ name }: { name: string }): ReactElement {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS.get(name) ?? PATHS.get('error')} />
    </svg>
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, ...button }: IconButtonProps): ReactElement {
  return (
    <button type="button" className="quiet square" aria-label={label} title={label} {...button}>
      <Icon name={icon} />
    </button>
  );
}
