import { Packr } from 'msgpackr/pack';
import { Unpackr } from 'msgpackr/unpack';
import { Decimal, putField, type Row, type Value } from './values.ts';

/** What MessagePack gives back unchanged. */
export type Stored = null | boolean | number | string | Uint8Array | readonly Stored[];

const KEPT_BUFFER_BYTES = 1 << 20;
const MOST_ROOM = 1 << 30;
const packer = new Packr({ useRecords: false, variableMapSize: true });
const unpacker = new Unpackr({ useRecords: false });

/** `room` is a generous guess of the size. It spares the copies of a growing buffer, and costs only what is used. */
export function encode(data: Stored | object, room = 0): Uint8Array {
  if (room > KEPT_BUFFER_BYTES) packInto(Math.min(Math.ceil(room), MOST_ROOM));
  const bytes = packer.pack(data);
  // The packer would otherwise keep a buffer several times the size of the largest snapshot.
  if (Math.max(room, bytes.length) > KEPT_BUFFER_BYTES) packInto(8192);
  return bytes;
}

function packInto(size: number): void {
  // biome-ignore lint/correctness/useHookAtTopLevel: this is no React hook
  packer.useBuffer(Buffer.allocUnsafeSlow(size));
}

/** The caller knows the shape from the format version. */
export function decode<Shape>(bytes: Uint8Array): Shape {
  return unpacker.unpack(bytes);
}

const [ARRAY, ROW, INTEGER, DECIMAL, BROKEN_TEXT] = [0, 1, 2, 3, 4];

/** Tags what MessagePack would alter: exact numbers, half a surrogate pair, a field named `__proto__`. */
export function storeValue(value: Value): Stored {
  if (typeof value === 'string') return value.isWellFormed() ? value : [BROKEN_TEXT, JSON.stringify(value)];
  if (typeof value === 'bigint') return [INTEGER, value.toString()];
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Decimal) return [DECIMAL, value.toString()];
  if (Array.isArray(value)) return [ARRAY, ...value.map(storeValue)];
  const stored: Stored[] = [ROW];
  for (const name of Object.keys(value)) stored.push(storeValue(name), storeValue(value[name]));
  return stored;
}

export function loadValue(stored: Stored): Value {
  if (!Array.isArray(stored)) return stored as Value;
  const [tag, text] = stored;
  if (tag === ARRAY) return stored.slice(1).map(loadValue);
  if (tag === INTEGER) return BigInt(text);
  if (tag === DECIMAL) return new Decimal(text);
  if (tag === BROKEN_TEXT) return JSON.parse(text);
  const row: Row = {};
  for (let at = 1; at < stored.length; at += 2)
    putField(row, loadValue(stored[at]) as string, loadValue(stored[at + 1]));
  return row;
}
