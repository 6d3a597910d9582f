import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  stringify,
  type ToStringOptions,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { TidemarkError } from '../core/errors.ts';
import { parseFlowText } from '../flow/document.ts';
import { asJson, asObject, isObject, type Json, type JsonObject, renamedKey, sameJson } from './json-data.ts';

/** The flow, its `nodes` and each node are blocks. A new setting below them goes on one line. */
const BLOCK_DEPTH = 3;
const READING = { merge: true, intAsBigInt: true };

function create(document: Document, value: Json, depth: number): Node {
  if (depth >= BLOCK_DEPTH || !isObject(value)) {
    return document.createNode(value, { flow: true, aliasDuplicateObjects: false });
  }
  const map = document.createNode({}) as YAMLMap;
  reconcileMap(document, map, {}, value, depth);
  return map;
}

function keyOf({ key }: Pair): string {
  return String(isScalar(key) ? key.value : key);
}

function isMerge({ key }: Pair): boolean {
  return isScalar(key) && typeof key.value === 'symbol';
}

function reconcileMap(document: Document, map: YAMLMap, before: JsonObject, after: JsonObject, depth: number): void {
  const [oldKey, newKey] = renamedKey(before, after) ?? [];
  if (!map.items.length && depth < BLOCK_DEPTH) map.flow = false;
  const own = new Set(map.items.map(keyOf));
  const merged = Object.keys(before).filter((key) => !own.has(key));
  const keepsMerge = merged.every((key) => Object.hasOwn(after, key));
  map.items = map.items.filter((pair) => {
    if (isMerge(pair)) return keepsMerge;
    const was = keyOf(pair);
    const key = was === oldKey ? (newKey as string) : was;
    if (!Object.hasOwn(after, key)) return false;
    pair.key = reconcile(document, pair.key, was, key, depth + 1);
    pair.value = reconcile(document, pair.value, before[was], after[key], depth + 1);
    return true;
  });
  const pairs = new Map(map.items.map((pair) => [keyOf(pair), pair]));
  let previous: Pair | undefined;
  for (const [key, value] of Object.entries(after)) {
    let pair = pairs.get(key);
    if (!pair) {
      if (keepsMerge && merged.includes(key) && sameJson(before[key], value)) continue;
      pair = document.createPair(key, create(document, value, depth + 1));
      map.items.splice(previous ? map.items.indexOf(previous) + 1 : map.items.length, 0, pair);
    }
    previous = pair;
  }
}

/** Items that stay, or only move, keep their comments. The others are changed in place, in order. */
function reconcileList(document: Document, list: YAMLSeq, before: Json[], after: Json[], depth: number): void {
  const unclaimed = before.map((value, i) => ({ value, text: JSON.stringify(value), node: list.items[i] }));
  const unchanged = after.map((value) => {
    const text = JSON.stringify(value);
    const i = unclaimed.findIndex((item) => item.text === text);
    return i < 0 ? undefined : unclaimed.splice(i, 1)[0];
  });
  list.items = after.map((value, i) => {
    const item = unchanged[i] ?? unclaimed.shift();
    return reconcile(document, item?.node, item?.value, value, depth + 1);
  });
}

function reconcile(document: Document, node: unknown, before: Json | undefined, after: Json, depth: number): unknown {
  if (sameJson(before, after)) return node;
  if (isMap(node) && isObject(before) && isObject(after)) reconcileMap(document, node, before, after, depth);
  else if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) {
    reconcileList(document, node, before, after, depth);
  } else if (isScalar(node) && typeof before === 'string' && typeof after === 'string') {
    // Quotes that only the old text needed, such as those of "", are not the author's style.
    if (stringify(before) !== `${before}\n`) node.type = undefined;
    node.value = after;
  } else return withRemarksOf(node, create(document, after, depth));
  return node;
}

function withRemarksOf(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  return Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore, spaceBefore: old.spaceBefore });
}

/** An edit is to one place, so whatever shared the edited value through an anchor gets a copy of the old one. */
function unshareEdited(edited: Document, original: Document): void {
  const anchored = (document: Document): Map<string, string> => {
    const values = new Map<string, string>();
    visit(document, (_key, node) => {
      if (!(isScalar(node) || isCollection(node)) || !node.anchor) return;
      values.set(node.anchor, stringify(node, { ...READING, verifyAliasOrder: false }));
    });
    return values;
  };
  const [before, after] = [anchored(original), anchored(edited)];
  const isStale = (source: string): boolean => before.get(source) !== after.get(source);
  visit(original, {
    Alias(_key, alias) {
      if (!isStale(alias.source)) return;
      const copy = withRemarksOf(alias, create(edited, alias.toJS(original), BLOCK_DEPTH));
      visit(edited, (_, node) => (isAlias(node) && sameJson(node.range, alias.range) ? copy : undefined));
    },
  });
}

function indentOf(text: string): string {
  return /^[ \t]+(?=[^\s#])/m.exec(text)?.[0] ?? '  ';
}

/** The library prints its own spacing. Lines that the edit did not touch get the author's back. */
function respell(edited: string, unedited: string, original: string): string {
  const essence = (line: string): string => line.replace(/(?<=\S)\s+/g, '');
  const written = new Map(original.split('\n').map((line) => [essence(line), line]));
  const untouched = new Set(unedited.split('\n'));
  return edited
    .split('\n')
    .map((line) => (untouched.has(line) ? (written.get(essence(line)) ?? line) : line))
    .join('\n')
    .replace(/\n\n(#.*\n)+$/, (closing) => (original.includes(closing) ? closing : closing.slice(1)));
}

function definitionIn(text: string): Json {
  return asJson(parseFlowText(text).definition);
}

/** The edited text, best spelling first. */
function yamlSpellings(text: string, after: JsonObject): string[] {
  const style: ToStringOptions = {
    indent: indentOf(text).length,
    indentSeq: !/^( *)\w.*:\n\1- /m.test(text),
    flowCollectionPadding: !/: \{\w/.test(text),
    lineWidth: 0,
  };
  const [original, edited]: Document[] = [parseDocument(text, READING), parseDocument(text, READING)];
  if (!isMap(edited.contents)) edited.contents = withRemarksOf(edited.contents, edited.createNode({}));
  reconcile(edited, edited.contents, asObject(definitionIn(text)), after, 0);
  unshareEdited(edited, original);
  const printed = edited.toString(style);
  return [respell(printed, original.toString(style), text), printed];
}

/**
 * The text of a flow file that says `after`, with its comments, order and line ends kept. It is read back before it is
 * returned, so the file never says anything but what was asked.
 */
export function rewriteFlow(text: string, format: 'yaml' | 'json', after: JsonObject): string {
  const plain = text.replaceAll('\r\n', '\n');
  const spellings =
    format === 'json' ? [`${JSON.stringify(after, null, indentOf(plain))}\n`] : yamlSpellings(plain, after);
  const exact = spellings.find((spelling) => isDeepStrictEqual(definitionIn(spelling), after));
  if (exact === undefined)
    throw new TidemarkError('The console cannot make this edit in this file. Use a text editor.');
  return plain === text ? exact : exact.replaceAll('\n', '\r\n');
}
