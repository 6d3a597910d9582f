import { seal, unseal } from './log.ts';
import type { StateStore } from './ports.ts';
import type { FlowStatus } from './reports.ts';

/** How far the newest step's writes have come. Losing it, or a late write over it, only repeats work. */
export interface Receipt {
  step: number;
  /** The plan that `written` was counted under. */
  planDigest: number;
  /** Infinity once the step is complete. */
  written: number;
  late: number;
  rejected: number;
  /** Rows that the results table could not hold. */
  refused: number;
  stopped: FlowStatus['stopped'];
}

const NO_RECEIPT: Receipt = { step: 0, planDigest: 0, written: 0, late: 0, rejected: 0, refused: 0, stopped: null };
const partitionOf = (version: number): string => `${version}#receipt`;

export async function readReceipt(state: StateStore, version: number): Promise<Receipt> {
  const item = await state.get(partitionOf(version), 0);
  return item ? unseal<Receipt>(item) : NO_RECEIPT;
}

export function writeReceipt(state: StateStore, version: number, receipt: Receipt): Promise<void> {
  return state.put({ partition: partitionOf(version), index: 0, body: seal(receipt) });
}
