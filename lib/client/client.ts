import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { KinesisClient } from '@aws-sdk/client-kinesis';
import type { Deployment } from '../aws/deployment.ts';
import { readKept } from '../aws/kept-events.ts';
import { type ResultQuery, readResults, type StoredResult } from '../aws/result-reader.ts';
import { DynamoStateStore } from '../aws/state-store.ts';
import type { Row } from '../core/values.ts';
import { type SourcePlan, sourcesOf } from '../flow/plan.ts';
import type { KeptRecord } from '../protocol/ports.ts';
import type { FlowStatus } from '../protocol/reports.ts';
import { readStatus } from '../protocol/status.ts';
import { choose } from './errors.ts';
import { fieldReader, lenientText } from './event-text.ts';
import { type FollowOptions, followResults } from './follow.ts';
import { type LatestOptions, latestWindow } from './latest.ts';
import { linesOf, type OutgoingEvent, type OutgoingLine } from './outgoing.ts';
import {
  limited,
  type Query,
  type Range,
  type Result,
  resolveQuery,
  resolveRange,
  type Selection,
  type Versioned,
} from './queries.ts';
import { Sending, type SendOptions, type SendSummary } from './send.ts';
import { StreamWriter } from './stream-writer.ts';

const DEFAULT_PAGE_ROWS = 100;
const LATEST_PAGE_ROWS = 200;

export interface AwsClients {
  kinesis: KinesisClient;
  dynamodb: DynamoDBClient;
}

export interface Page<Fields> {
  results: Result<Fields>[];
  /** Absent on the last page. */
  cursor?: string;
}

/** A late or rejected event. */
export interface Kept extends KeptRecord {
  /** Its fields if it can be parsed, or else its text. `bytes` is exact. */
  event: Row | string;
  cursor: string;
}

/** Sends to one flow and reads from it. `Rows` gives the row type of each output. */
export class Client<Rows = Record<string, Row>> {
  private readonly writers = new Map<string, StreamWriter>();

  constructor(
    readonly deployment: Deployment,
    private readonly aws: AwsClients,
  ) {}

  /** Resolves when Kinesis has acknowledged every event. Each shard gets its events in the order given. */
  async send(
    events: Iterable<OutgoingEvent> | AsyncIterable<OutgoingEvent>,
    options: SendOptions = {},
  ): Promise<SendSummary> {
    return this.sendLines(linesOf(events, this.sourceOf(options)), options);
  }

  /** Like `send`, for events that are already lines in the layout of the source's records. */
  async sendLines(batches: AsyncIterable<OutgoingLine[]>, options: SendOptions = {}): Promise<SendSummary> {
    const source = this.sourceOf(options);
    const writer =
      this.writers.get(source.name) ?? new StreamWriter(this.aws.kinesis, this.deployment.streams[source.name], source);
    this.writers.set(source.name, writer);
    return new Sending(writer, source, options).run(batches);
  }

  /** Rows by time, then by group. Pages are fetched as the loop needs them. */
  async *query<Output extends keyof Rows & string>(query: Query<Output> = {}): AsyncGenerator<Result<Rows[Output]>> {
    const results = limited(this.read(resolveQuery(this.deployment.plan, query)), query.limit);
    yield* results as AsyncIterable<Result<Rows[Output]>>;
  }

  /** One page of `limit` rows, 100 by default, and the `cursor` that leads to the next. */
  async page<Output extends keyof Rows & string>(query: Query<Output> = {}): Promise<Page<Rows[Output]>> {
    const { limit = DEFAULT_PAGE_ROWS } = query;
    resolveRange(this.deployment.plan, query);
    const results: Result<Rows[Output]>[] = [];
    for await (const result of this.query({ ...query, limit: limit + 1 })) {
      if (results.length === limit) return { results, cursor: results[limit - 1].cursor };
      results.push(result);
    }
    return { results };
  }

  /** The rows of the newest window that has ended. */
  async latest<Output extends keyof Rows & string>(
    options: Selection<Output> & LatestOptions = {},
  ): Promise<Result<Rows[Output]>[]> {
    const to = options.early ? undefined : Date.now();
    const query = resolveQuery(this.deployment.plan, { ...options, to, newestFirst: true, limit: LATEST_PAGE_ROWS });
    return (await latestWindow(this.read(query), options)) as Result<Rows[Output]>[];
  }

  /** Batches of rows: first those that there are, then new and changed ones, until `signal` or the loop ends it. */
  async *follow<Output extends keyof Rows & string>(
    options: Selection<Output> & Pick<Range, 'from'> & FollowOptions = {},
  ): AsyncGenerator<Result<Rows[Output]>[]> {
    const { plan } = this.deployment;
    const batches = followResults(plan, resolveQuery(plan, options), (query) => this.read(query), options);
    yield* batches as AsyncIterable<Result<Rows[Output]>[]>;
  }

  status({ version = this.deployment.plan.version }: Versioned = {}): Promise<FlowStatus> {
    return readStatus(new DynamoStateStore(this.aws.dynamodb, this.deployment.stateTable), version);
  }

  /** Events that missed a window. `from` and `to` apply to when they were kept. */
  late(range: Range = {}): AsyncGenerator<Kept> {
    return limited(this.kept('late', range), range.limit);
  }

  /** Events that could not be read or used, and rows that could not be stored. */
  rejected(range: Range = {}): AsyncGenerator<Kept> {
    return limited(this.kept('rejected', range), range.limit);
  }

  /** Closes the connections. */
  close(): void {
    this.aws.kinesis.destroy();
    this.aws.dynamodb.destroy();
  }

  private sourceOf({ source: name }: SendOptions): SourcePlan {
    return choose('source', sourcesOf(this.deployment.plan), name);
  }

  private read(query: ResultQuery): AsyncIterable<StoredResult> {
    return readResults(this.aws.dynamodb, this.deployment, query);
  }

  private async *kept(kind: Kept['kind'], range: Range): AsyncGenerator<Kept> {
    const { plan, keptTable } = this.deployment;
    const readers = new Map(sourcesOf(plan).map((source) => [source.name, fieldReader(source)]));
    const readRow = fieldReader(undefined);
    for await (const record of readKept(this.aws.dynamodb, keptTable, { ...resolveRange(plan, range), kind })) {
      const fields = (readers.get(record.node) ?? readRow)(record.bytes);
      yield { ...record, event: fields ?? lenientText(record.bytes) };
    }
  }
}
