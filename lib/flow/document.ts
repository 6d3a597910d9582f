import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { messageOf } from '../core/errors.ts';
import { FLOW_LIMITS } from './limits.ts';
import type { Problem, SettingPath } from './problems.ts';
import { quoted } from './suggest.ts';

/** A flow as it was read, before any check of its settings. */
export interface FlowDocument {
  /** Undefined if there is a problem. */
  definition: unknown;
  problems: Problem[];
  /** Adds the file, line and column to problems of the definition, and puts them in the file's order. */
  locate(problems: Problem[]): Problem[];
}

interface Fault {
  offset: number;
  message: string;
  fix?: string;
}

const QUOTE_IT = "If this is an expression, put all of it in 'single quotes'.";
const SYNTAX_FIXES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Check the indentation, and that every bracket is closed.',
  MULTIPLE_DOCS: 'Keep one flow in a file.',
  BAD_ALIAS: 'Put * in quotes, as in count: "*"',
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation. ${QUOTE_IT}`,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  UNEXPECTED_TOKEN: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
};

/** What text picks up when it is copied from a page, by how it shows in the line. */
const PASTING_FIXES: [RegExp, string][] = [
  [/^```/, 'Remove the Markdown fence.'],
  [/^\s*\/[/*]/, 'Remove the comment. Only YAML has comments, which start with #.'],
  [/\u00a0/, 'Replace the no-break spaces in this line with plain ones.'],
];

function syntaxFault({ code, pos: [offset], message }: YAMLError, text: string): Fault {
  const [line] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const fix = PASTING_FIXES.find(([sign]) => sign.test(line))?.[1] ?? SYNTAX_FIXES[code];
  return {
    offset,
    message: code === 'MULTIPLE_DOCS' ? 'the file holds several documents' : message.slice(0, 200),
    fix: fix ?? 'Check the brackets, quotes and commas here.',
  };
}

const offsetOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);
const keyName = (key: unknown): string => String(isScalar(key) ? key.value : key);

function keyFaults(map: YAMLMap): Fault[] {
  const seen = new Set<string>();
  return map.items.flatMap(({ key }) => {
    const offset = offsetOf(key) ?? offsetOf(map) ?? 0;
    if (!isScalar(key)) return [{ offset, message: 'a name must be plain text', fix: QUOTE_IT }];
    const name = keyName(key);
    if (seen.has(name)) return [{ offset, message: `${quoted(name)} is written twice`, fix: 'Remove or rename one.' }];
    seen.add(name);
    return [];
  });
}

/** Measures what the aliases stand for without expanding them, and finds repeated keys in linear time. */
function structureFaults(document: Document): Fault[] {
  const faults: Fault[] = [];
  const anchored = new Map<string, number>();
  let aliases = 0;

  function sizeOf(node: unknown, depth: number): number {
    if (isPair(node)) return sizeOf(node.value, depth);
    if (!isNode(node)) return 1;
    const offset = offsetOf(node) ?? 0;
    if (isAlias(node)) {
      aliases++;
      const size = anchored.get(node.source);
      if (!size)
        faults.push({ offset, message: `no anchor ${quoted(node.source)} ends before this alias`, fix: QUOTE_IT });
      return size ?? 1;
    }
    if (depth > FLOW_LIMITS.nesting) {
      faults.push({ offset, message: `the flow is nested over ${FLOW_LIMITS.nesting} levels deep` });
      return 1;
    }
    if (node.anchor) anchored.delete(node.anchor);
    if (isMap(node)) faults.push(...keyFaults(node).slice(0, 10));
    // As text, an integer past 2^53 keeps its digits on the way to an expression.
    if (isScalar(node) && typeof node.value === 'number' && /^-?\d{16,}$/.test(`${node.source}`))
      node.value = node.source;
    const items: unknown[] = isCollection(node) ? node.items : [];
    const size = items.reduce<number>((sum, item) => sum + sizeOf(item, depth + 1), 1);
    if (node.anchor) anchored.set(node.anchor, size);
    return size;
  }

  if (sizeOf(document.contents, 0) > FLOW_LIMITS.values || aliases > FLOW_LIMITS.aliases) {
    const message = `the flow has over ${FLOW_LIMITS.aliases} aliases, or over ${FLOW_LIMITS.values} values with them`;
    faults.push({ offset: 0, message, fix: 'Split it.' });
  }
  return faults;
}

/** Gives where the deepest part of a path that is in the file starts. */
function offsetFinder(document: Document): (path: SettingPath) => number {
  const indexed = new Map<YAMLMap, Map<string, Pair>>();
  const pairsOf = (map: YAMLMap): Map<string, Pair> => {
    const pairs = indexed.get(map) ?? new Map(map.items.map((pair) => [keyName(pair.key), pair]));
    indexed.set(map, pairs);
    return pairs;
  };
  return (path) => {
    let node: unknown = document.contents;
    let offset = offsetOf(node) ?? 0;
    for (const step of path) {
      const pair = isMap(node) ? pairsOf(node).get(`${step}`) : undefined;
      const item = isSeq<Node>(node) && typeof step === 'number' ? node.items[step] : undefined;
      offset = offsetOf(pair?.key ?? item) ?? offset;
      node = pair?.value ?? item;
    }
    return offset;
  };
}

/** Reads YAML, and JSON, which is YAML too. */
export function parseFlowText(text: string, file?: string): FlowDocument {
  const lineCounter = new LineCounter();
  const tooLong = text.length > FLOW_LIMITS.fileBytes;
  const document = parseDocument(tooLong ? '' : text.replace(/\r(?!\n)/g, '\n'), {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    schema: 'core',
  });
  const position = (offset: number): Pick<Problem, 'file' | 'line' | 'column'> => {
    const { line, col } = lineCounter.linePos(offset);
    return { ...(file && { file }), line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const offsetAt = offsetFinder(document);
  const locate = (problems: Problem[]): Problem[] =>
    problems
      .map((problem) => ({ problem, offset: offsetAt(problem.path) }))
      .sort((a, b) => a.offset - b.offset)
      .map(({ problem, offset }) => (problem.file ? problem : { ...problem, ...position(offset) }));

  // What follows the first syntax error is mostly its echo.
  const syntax = [...document.errors, ...document.warnings].sort((a, b) => a.pos[0] - b.pos[0]).slice(0, 1);
  const faults = syntax.length ? syntax.map((error) => syntaxFault(error, text)) : structureFaults(document);
  if (tooLong) faults.push({ offset: 0, message: `the flow is over ${FLOW_LIMITS.fileBytes} characters long` });
  let definition: unknown;
  try {
    if (!faults.length) definition = document.toJS({ maxAliasCount: -1 });
  } catch (error) {
    faults.push({ offset: 0, message: messageOf(error) });
  }
  const problems = faults.map(({ offset, ...fault }) => ({ ...fault, path: [], ...position(offset) }));
  return { definition, problems, locate };
}
