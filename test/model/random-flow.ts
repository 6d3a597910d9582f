import type { NodeDefinition, Nodes, WindowDefinition } from './definition.ts';
import type { Random } from './random.ts';
import type { Scale } from './scales.ts';

/** What a later node may use of a node's rows. */
interface Shape {
  name: string;
  numbers: string[];
  keys: string[];
  texts: string[];
  windowed: boolean;
  revisable: boolean;
  /** The rows are still a source's events, with all their fields. */
  events: boolean;
  /** The model knows how rows of one time are ordered. */
  tiesKnown: boolean;
}

/** Grows a random flow, node by node. */
export class RandomFlow {
  readonly nodes: Nodes = {};
  /** A sum reads the field `w` of every event of the first source, so text there gets the event rejected. */
  sumsW = false;

  constructor(
    private readonly random: Random,
    private readonly scale: Scale,
  ) {
    const source = this.source();
    if (random.chance(0.15)) {
      this.aggregate(source, true, { sumOfW: { sum: 'w' } });
      this.sumsW = true;
    }
    for (let branches = random.pick([1, 1, 2]); branches > 0; branches--) {
      let shape = random.chance(0.2) ? this.join(source) : source;
      for (let left = random.int(shape === source ? 1 : 0, 3); left > 0; left--) shape = this.extend(shape, left === 1);
    }
  }

  private add(node: NodeDefinition, input: Shape, changes: Partial<Shape> = {}): Shape {
    const name = `${node.type}${Object.keys(this.nodes).length}`;
    const from = node.type === 'source' ? {} : { from: input.name };
    this.nodes[name] = { ...from, ...node, ...(this.random.chance(0.3) && { output: true }) };
    return { ...input, ...changes, name };
  }

  private source(): Shape {
    const time = { field: 'ts', outOfOrderness: this.random.pick(['0ms', this.scale.gap(this.random)]) };
    // Only the events of a source that declares nothing are held as bytes.
    const declares = this.random.chance(0.6);
    return this.add(
      { type: 'source', time, idle: { advance: false }, ...(declares && { fields: { d: 'decimal' } }) },
      {
        name: '',
        numbers: ['v', 'v', 'id', ...(declares ? ['d'] : []), 'big'],
        keys: ['k', 'k', 'side', 'user.tier'],
        texts: ['name'],
        windowed: false,
        revisable: false,
        events: true,
        tiesKnown: true,
      },
    );
  }

  private extend(input: Shape, isLast: boolean): Shape {
    const { random } = this;
    const choices = [() => this.aggregate(input, isLast), () => this.aggregate(input, isLast)];
    if (input.tiesKnown) choices.push(() => this.topN(input));
    if (!input.revisable && !input.windowed) choices.push(() => this.add({ type: 'sort' }, input));
    if (input.numbers.includes('n')) choices.push(() => this.add({ type: 'filter', where: 'n > 1' }, input));
    if (input.events) {
      const module = `./${random.pick(['numbering', 'deadlines'])}-${this.scale.gap(random)}.ts`;
      choices.push(
        () => this.add({ type: 'filter', where: random.pick(['id % 3 != 0', 'v > 0']) }, input),
        () => this.add({ type: 'transform', set: { t: 'v * 2 + 1' } }, input, { numbers: [...input.numbers, 't'] }),
        () =>
          this.add({ type: 'dedupe', by: random.pick([['u'], ['u', 'side']]), within: this.scale.gap(random) }, input),
        () =>
          this.add({ type: 'process', groupBy: this.some(input.keys), module }, input, {
            numbers: ['n', 'id', 'previous'],
            keys: ['k'],
            texts: [],
            events: false,
            tiesKnown: false,
          }),
      );
    }
    return random.pick(choices)();
  }

  private some(fields: string[]): string[] {
    return [...new Set(this.random.shuffled(fields).slice(0, this.random.pick([0, 1, 1, 2])))];
  }

  private windowed(node: NodeDefinition, input: Shape, changes: Partial<Shape>): Shape {
    const { random, scale } = this;
    let window: WindowDefinition | undefined;
    if (!input.windowed || random.chance(0.5)) {
      window = random.chance(0.3) ? { type: 'session', gap: scale.gap(random) } : scale.window(random);
      if (random.chance(0.4)) window.allowedLateness = scale.gap(random);
    }
    const revisable = input.revisable || window?.allowedLateness !== undefined;
    const remove = random.chance(0.15) ? { remove: ['windowStart', 'windowTime'] } : {};
    return this.add({ ...node, ...(window && { window }), ...remove }, input, {
      ...changes,
      windowed: true,
      revisable,
      events: false,
    });
  }

  private aggregate(input: Shape, isLast: boolean, given: NodeDefinition['aggregates'] = {}): Shape {
    const { random } = this;
    const number = () => random.pick(input.numbers);
    const small = () => random.pick(input.numbers.filter((name) => name !== 'big'));
    const anything = () => random.pick([...input.numbers, ...input.keys, ...input.texts]);
    const ordered = () => random.pick([...input.numbers, ...input.texts]);
    const optional = {
      some: { count: anything() },
      least: { min: ordered() },
      most: { max: ordered() },
      kinds: { countDistinct: anything() },
      big: { sum: number() },
      ...(input.tiesKnown && { opening: { first: anything() }, closing: { last: anything() } }),
      ...(isLast && {
        aboutMean: { avg: small() },
        aboutSpread: { stddev: small() },
        aboutKinds: { approxCountDistinct: anything() },
        aboutPercentile: { percentile: small(), at: random.pick([0.1, 0.5, 0.99]) },
      }),
    };
    const picked = Object.fromEntries(Object.entries(optional).filter(() => random.chance(0.3)));
    const aggregates = { n: { count: '*' }, total: { sum: small() }, ...picked, ...given };
    const groupBy = this.some(input.keys);
    const renamed = random.chance(0.2);
    return this.windowed(
      { type: 'aggregate', groupBy, aggregates, ...(renamed && { rename: { total: 'amount' } }) },
      input,
      {
        numbers: ['n', renamed ? 'amount' : 'total', ...('big' in picked ? ['big'] : [])],
        keys: groupBy,
        texts: [],
        tiesKnown: true,
      },
    );
  }

  private topN(input: Shape): Shape {
    const { random } = this;
    const fields = random.shuffled([...new Set([...input.numbers, ...input.texts])]).slice(0, random.int(1, 2));
    const orderBy = fields.map((name) => (random.chance(0.5) ? { asc: name } : { desc: name }));
    return this.windowed({ type: 'topN', groupBy: this.some(input.keys), n: random.int(1, 3), orderBy }, input, {});
  }

  private join(source: Shape): Shape {
    const { random } = this;
    const [left, right] = random.chance(0.4)
      ? [source, this.source()]
      : ['a', 'b'].map((side) => this.add({ type: 'filter', where: `side == "${side}"` }, source));
    const on = random.pick([{ k: 'k' }, { k: 'k', 'user.tier': 'user.tier' }, { u: 'k' }]);
    return this.windowed(
      { type: 'join', from: [left.name, right.name], on, kind: random.pick(['inner', 'left']) },
      source,
      {
        numbers: [`${left.name}.v`, `${right.name}.id`],
        keys: [`${left.name}.k`, `${right.name}.side`],
        texts: [`${left.name}.name`],
        tiesKnown: false,
      },
    );
  }
}
