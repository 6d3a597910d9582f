import { Graph, layout } from '@dagrejs/dagre';
import type { XYPosition } from '@xyflow/react';
import { useMemo, useState } from 'react';
import { inputsOf, type JsonObject, nodesOf } from '../../json-data.ts';

export const NODE_SIZE = { width: 208, height: 104 };

export type Positions = Map<string, XYPosition>;

function arrange(links: [name: string, inputs: (string | undefined)[]][]): Positions {
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: 52, nodesep: 28 });
  const ids = new Map<string | undefined, string>(links.map(([name], i) => [name, `n${i}`]));
  for (const id of ids.values()) graph.setNode(id, { ...NODE_SIZE });
  links.forEach(([, inputs], i) => {
    for (const from of inputs.flatMap((input) => ids.get(input) ?? [])) graph.setEdge(from, `n${i}`, {});
  });
  layout(graph);
  return new Map(
    links.map(([name], i) => {
      const { x, y } = graph.node(`n${i}`);
      return [name, { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 }];
    }),
  );
}

export interface Layout {
  positions: Positions;
  /** Whether the nodes are where the user put them. */
  pinned: boolean;
  /** Keeps every node where it is, except these. */
  pin(moved: Iterable<[string, XYPosition]>): void;
  tidy(): void;
}

/** Positions are no part of a flow, so the browser remembers them. A node without one has all of them arranged. */
export function useLayout(flow: JsonObject, path: string): Layout {
  const storageKey = `positions ${path}`;
  const [pins, setPins] = useState<Positions>(() => new Map(JSON.parse(localStorage.getItem(storageKey) ?? '[]')));
  const links = JSON.stringify(nodesOf(flow).map(([name, settings]) => [name, inputsOf(settings)]));
  const arranged = useMemo(() => arrange(JSON.parse(links)), [links]);
  const pinned = pins.size > 0 && [...arranged.keys()].every((name) => pins.has(name));
  const positions = pinned ? pins : arranged;
  const remember = (next: Positions): void => {
    localStorage.setItem(storageKey, JSON.stringify([...next]));
    setPins(next);
  };
  return {
    positions,
    pinned,
    pin: (moved) => remember(new Map([...positions, ...moved])),
    tidy: () => remember(new Map()),
  };
}
