import type { Window } from '../../lib/core/time.ts';
import { millis, type Nodes } from './definition.ts';
import { sessionsOf, windowsHolding } from './windows.ts';

/** How long a key's last session is remembered after it has expired. */
const REMEMBERED_GAPS = 4;

/** The sessions of one key, as its events arrive. */
export class Sessions {
  private readonly times: number[] = [];
  /** A key's sessions never reach back to where an earlier one could have expired unremembered. */
  private horizon = -Infinity;

  constructor(
    private readonly gap: number,
    private readonly lateness: number,
  ) {}

  all(...more: number[]): Window[] {
    return sessionsOf([...this.times, ...more], this.gap);
  }

  isLate(time: number, watermark: number): boolean {
    if (time >= watermark) return false;
    const expired = ({ end }: Window) => end + this.lateness < watermark;
    const holds = ({ end }: Window) => time <= end;
    return (
      time <= this.horizon || this.all().filter(expired).some(holds) || expired(this.all(time).find(holds) as Window)
    );
  }

  add(time: number, watermark: number): void {
    const forgotten = watermark - REMEMBERED_GAPS * this.gap - this.lateness - 1;
    if (this.times.every((earlier) => earlier + this.gap <= forgotten)) this.horizon = forgotten;
    this.times.push(time);
  }
}

/** Whether an event of this time is too old for a node and for every node that it would pass the event on to. */
export function isSpent(nodes: Nodes, name: string, time: number, watermark: number): boolean {
  const { type, window, within } = nodes[name];
  if (type === 'sort' || type === 'process') return time < watermark;
  if (window) {
    const end = window.gap ? time + millis(window.gap) + 1 : (windowsHolding(time, window).at(-1) as Window).end;
    return end + millis(window.allowedLateness) <= watermark;
  }
  const readers = Object.keys(nodes).filter((reader) => [nodes[reader].from].flat().includes(name));
  return time + millis(within) < watermark && readers.every((reader) => isSpent(nodes, reader, time, watermark));
}
