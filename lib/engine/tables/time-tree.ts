import { withRoom } from './arrays.ts';

const NONE = -1;

/**
 * Each key's entries by start time, as a splay tree. The one last used is the root,
 * so events in time order, or in reverse, find theirs at once.
 */
export class TimeTree {
  starts = new Float64Array(0);
  private roots = new Int32Array(0);
  /** Per entry: the earlier subtree, then the later. */
  private children = new Int32Array(0);
  private readonly path: number[] = [];

  isEmpty(key: number): boolean {
    return key >= this.roots.length || this.roots[key] === NONE;
  }

  /** The key's last entry to start at or before `time`, or -1. */
  floor(key: number, time: number): number {
    if (this.isEmpty(key)) return NONE;
    const root = this.roots[key];
    if (this.starts[root] <= time && this.children[root * 2 + 1] === NONE) return root;
    const { starts, children, path } = this;
    let found = NONE;
    path.length = 0;
    for (let entry = root; entry !== NONE; ) {
      path.push(entry);
      const isAtOrBefore = starts[entry] <= time;
      if (isAtOrBefore) found = entry;
      entry = children[entry * 2 + (isAtOrBefore ? 1 : 0)];
    }
    this.splay(key);
    return found;
  }

  insert(key: number, entry: number, start: number): void {
    this.starts = withRoom(this.starts, entry + 1);
    this.children = withRoom(this.children, entry * 2 + 2);
    this.roots = withRoom(this.roots, key + 1, NONE);
    this.floor(key, start);
    const { children } = this;
    const root = this.roots[key];
    this.starts[entry] = start;
    this.roots[key] = entry;
    // The root is now a neighbour of the new entry, so the tree splits at it.
    const side = root !== NONE && this.starts[root] > start ? 1 : 0;
    children[entry * 2 + side] = root;
    children[entry * 2 + 1 - side] = root === NONE ? NONE : children[root * 2 + 1 - side];
    if (root !== NONE) children[root * 2 + 1 - side] = NONE;
  }

  remove(key: number, entry: number): void {
    const { children, path, starts } = this;
    path.length = 0;
    for (let at = this.roots[key]; at !== entry; at = children[at * 2 + (starts[at] < starts[entry] ? 1 : 0)])
      path.push(at);
    path.push(entry);
    this.splay(key);
    const [earlier, later] = [children[entry * 2], children[entry * 2 + 1]];
    this.roots[key] = earlier === NONE ? later : earlier;
    if (earlier === NONE) return;
    this.floor(key, Infinity);
    children[this.roots[key] * 2 + 1] = later;
  }

  /** Rotates the end of the path up to the root. */
  private splay(key: number): void {
    const { path, children } = this;
    const entry = path.pop() as number;
    while (path.length) {
      const parent = path.pop() as number;
      const grandparent = path.pop();
      const side = children[parent * 2] === entry ? 0 : 1;
      if (grandparent === undefined) {
        this.rotate(parent, side);
        break;
      }
      const outerSide = children[grandparent * 2] === parent ? 0 : 1;
      if (side === outerSide) {
        this.rotate(grandparent, side);
        this.rotate(parent, side);
      } else {
        this.rotate(parent, side);
        children[grandparent * 2 + outerSide] = entry;
        this.rotate(grandparent, outerSide);
      }
      const above = path.at(-1);
      if (above !== undefined) children[above * 2 + (children[above * 2] === grandparent ? 0 : 1)] = entry;
    }
    this.roots[key] = entry;
  }

  /** Lifts an entry's child on that side above it. */
  private rotate(entry: number, side: number): void {
    const children = this.children;
    const child = children[entry * 2 + side];
    children[entry * 2 + side] = children[child * 2 + 1 - side];
    children[child * 2 + 1 - side] = entry;
  }
}
