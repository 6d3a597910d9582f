import { type ReactElement, type ReactNode, useState } from 'react';
import { PAGE_ROWS, type TablePage } from '../api.ts';
import { useFetched } from './requests.ts';

const ROW_HEIGHT = 28;
/** A fetched page reaches this far above the first row in view, and at least twice as far below it. */
const MARGIN_ROWS = PAGE_ROWS / 4;

interface RowTableProps {
  label: string;
  /** Answers with a `TablePage`, given an offset. */
  path: string;
  empty: ReactNode;
}

/** Only the rows near those in view are fetched and drawn, so the table's length costs nothing. */
export function RowTable({ label, path, empty }: RowTableProps): ReactElement {
  const [offset, setOffset] = useState(0);
  const { data, error } = useFetched<TablePage>(`${path}&offset=${offset}`);
  if (error) return <p className="empty bad">{error}</p>;
  if (!data) return <p className="empty">Loading…</p>;
  if (!data.total) return <div className="empty">{empty}</div>;
  const marked = data.rows.some((row) => row.mark);
  const gap = (rows: number): ReactNode => rows > 0 && <tbody aria-hidden style={{ height: rows * ROW_HEIGHT }} />;
  return (
    <section
      className="rows"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget }) => {
        setOffset(Math.max(0, Math.floor(currentTarget.scrollTop / ROW_HEIGHT / MARGIN_ROWS) - 1) * MARGIN_ROWS);
      }}
    >
      <table aria-rowcount={data.total + 1}>
        <thead>
          <tr>
            {marked && <th scope="col">State</th>}
            {data.columns.map(({ name, numeric }) => (
              <th key={name} scope="col" className={numeric ? 'numeric' : undefined}>
                {name}
              </th>
            ))}
            <td className="rest" />
          </tr>
        </thead>
        {gap(data.offset)}
        <tbody>
          {data.rows.map((row, i) => {
            const position = data.offset + i + 2;
            return (
              <tr key={position} aria-rowindex={position} style={{ height: ROW_HEIGHT }}>
                {marked && <th scope="row">{<span className={markClass(row)}>{row.mark}</span>}</th>}
                {data.columns.map(({ name, numeric }, column) => (
                  <Cell key={name} text={row.cells[column]} numeric={numeric} />
                ))}
                <td className="rest" />
              </tr>
            );
          })}
        </tbody>
        {gap(data.total - data.offset - data.rows.length)}
      </table>
    </section>
  );
}

function markClass({ provisional }: TablePage['rows'][number]): string {
  return provisional ? 'tag provisional' : 'tag';
}

function Cell({ text, numeric }: { text: string | null; numeric: boolean }): ReactElement {
  return (
    <td className={numeric ? 'numeric' : undefined} title={text && text.length > 40 ? text : undefined}>
      {text ?? <span className="faint">null</span>}
    </td>
  );
}
