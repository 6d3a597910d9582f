import { keyText } from '../../lib/core/json.ts';
import type { MemoryRecord } from '../../lib/local/memory/kinesis.ts';
import { identityOf } from '../../lib/local/memory/results.ts';
import { Journal, type NumberedStep, type Step } from '../../lib/protocol/journal.ts';
import type { Shelf } from '../../lib/protocol/log.ts';
import type { ResultRow, StoredItem } from '../../lib/protocol/ports.ts';
import type { FlowStatus } from '../../lib/protocol/reports.ts';
import { laneOf, shardLog } from '../../lib/protocol/shard-log.ts';
import { readStatus } from '../../lib/protocol/status.ts';
import type { Invocation } from './invocation.ts';
import type { World } from './world.ts';

export const isFinal = ({ firedBy }: ResultRow) => firedBy === 'watermark' || firedBy === 'late';

const content = ({ row, firedBy }: ResultRow) => `${keyText(row ?? null)} (${firedBy})`;

/** Checks what must hold at every moment. */
export class Watch {
  /** Records that no ingest call has been given yet. */
  readonly unread = new Map<MemoryRecord, { source: string; shard: string; since: number }>();
  watermark = -Infinity;
  private pending: Step['pending'] = null;
  private readonly shelf: Shelf;
  private readonly revisable: boolean;

  constructor(private readonly world: World) {
    this.shelf = { state: world.state, settings: world.settings, version: 1, fingerprint: undefined };
    this.revisable = Object.values(world.nodes).some(({ window }) => window?.allowedLateness);
  }

  status(): Promise<FlowStatus> {
    return readStatus(this.world.state, 1);
  }

  async stored({ partition, index }: StoredItem, by: Invocation): Promise<void> {
    const [, kind, lane] = partition.split('#');
    if (kind === 'journal') await this.checkStep(by);
    else if (kind === 'log') await this.checkEntry(lane, index, by);
    else if (kind === 'snapshot' || kind === 'chunk') this.world.count(kind);
  }

  async writeRows(rows: ResultRow[]): Promise<void> {
    const { results } = this.world;
    if (new Set(rows.map(identityOf)).size < rows.length) this.world.violate('one write holds a row twice');
    const earlier = rows.map((row) => results.items.get(identityOf(row)));
    await results.write(rows);
    rows.forEach((row, i) => {
      if (results.items.get(identityOf(row)) === row) this.checkStored(row, earlier[i]);
    });
  }

  /** Only the flow's registration and its receipt stay for ever. */
  checkStoredState(): void {
    const lasting = this.world.state.items().filter(({ expiresAt }) => expiresAt === undefined);
    if (lasting.length > 2) this.world.violate(`these never expire: ${lasting.map(({ partition }) => partition)}`);
  }

  private async checkEntry(lane: string, index: number, by: Invocation): Promise<void> {
    const [source, shard] = lane.split('/');
    const entry = await shardLog(this.shelf, { source, shard }).newest();
    if (entry?.header.parkedAt !== index) return;
    this.world.count('shard parked');
    this.world.moments.emit('parked', by, { source, shard });
    if (this.overlookedBy(by).some((record) => laneOf(record) === lane)) {
      this.world.violate(`${lane} was parked with an unread record`);
    }
  }

  private async checkStep(by: Invocation): Promise<void> {
    const { index, step } = (await new Journal(this.shelf).newest()) as NumberedStep;
    const { watermark } = step;
    this.world.log(() => `step ${index} watermark ${watermark} ${step.cursors.map(({ state }) => state)}`);
    if (watermark < this.watermark) this.world.violate(`the watermark fell from ${this.watermark} to ${watermark}`);
    if (watermark > this.watermark) this.checkNoShardPassedOver(step, by);
    this.watermark = watermark;
    this.pending = step.pending;
  }

  /** Records that Kinesis has held for all of this call. */
  private overlookedBy({ startedAt }: Invocation) {
    return [...this.unread.values()].filter(({ since }) => since < startedAt);
  }

  /** A record holds back every watermark that was not yet due when it arrived. */
  private checkNoShardPassedOver({ watermark, cursors }: Step, by: Invocation): void {
    const { pending, world } = this;
    const dueSince = pending && watermark <= pending.watermark ? pending.at - world.skewMs : Infinity;
    for (const record of this.overlookedBy(by)) {
      const state = cursors.find((cursor) => laneOf(cursor) === laneOf(record))?.state;
      if (state !== 'active' && record.since < dueSince) {
        world.violate(`the watermark rose while ${record.shard}, taken for ${state}, had an unread record`);
      }
    }
  }

  private checkStored(row: ResultRow, earlier: ResultRow | undefined): void {
    const { world } = this;
    world.count(row.row ? `row fired by ${row.firedBy}` : 'row withdrawn');
    if (row.partial) world.violate(`a whole window is marked partial: ${content(row)}`);
    if (!earlier || content(earlier) === content(row)) return;
    const change = `${content(earlier)} of step ${earlier.step} became ${content(row)} of step ${row.step}`;
    const revised = this.revisable && row.firedBy === 'late';
    if (earlier.row && isFinal(earlier) && !revised) world.violate(`a final row changed: ${change}`);
    else if (row.step <= earlier.step) world.violate(`a row changed without a later step: ${change}`);
  }
}
