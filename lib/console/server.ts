import { readFile } from 'node:fs/promises';
import * as z from 'zod/mini';
import { packagePath } from '../core/package-root.ts';
import { flowJsonSchema } from '../flow/json-schema.ts';
import { FLOW_LIMITS } from '../flow/limits.ts';
import { FlowError, Report } from '../flow/problems.ts';
import { plainData } from '../flow/schema/plain-data.ts';
import type { FlowFile } from './flow-file.ts';
import { jsonReply, type Listening, listen, RequestError, type Route, type Routes } from './http.ts';
import { isObject, type JsonObject, sourceNames } from './json-data.ts';
import { Live, type LiveTarget } from './live.ts';
import { SAMPLE_BYTES, type Samples } from './samples.ts';
import { tablePage } from './table.ts';
import { Workspace } from './workspace.ts';

const PAGE_FILES = [
  ['/', 'index.html', 'text/html'],
  ['/page.js', 'page.js', 'text/javascript'],
  ['/page.css', 'page.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
];

const shortText = z.string().check(z.maxLength(1000));
const amount = z.coerce.number().check(z.gte(0));
const NOTHING = z.object({});
const REVISION = z.object({ revision: shortText });
const SAVE = z.object({ revision: shortText, gesture: shortText, definition: z.custom<JsonObject>(isObject) });
const SAMPLE = z.object({ source: shortText, name: shortText });
const PREVIEW = z.object({ replay: z.stringbool() });
const TABLE = z.object({ kind: z.enum(['rows', 'late', 'rejected']), node: shortText, offset: amount });
const PREVIEW_TABLE = z.extend(TABLE, PREVIEW.shape);
const CHART = z.object({ node: shortText, measure: shortText });
const SEND = z.object({ seconds: amount });

export interface ConsoleOptions {
  file: FlowFile;
  samples: Samples;
  target: LiveTarget;
  port?: number;
}

function checked<T>(shape: z.ZodMiniType<T>, read: () => unknown): T {
  try {
    return shape.parse(read());
  } catch {
    throw new RequestError(400, 'The request is malformed.');
  }
}

function query<T>(shape: z.ZodMiniType<T>, answer: (input: T, body: Buffer) => unknown): Route {
  return {
    answer: async (search, body) => {
      const input = checked(shape, () => Object.fromEntries(search));
      return jsonReply((await answer(input, body)) ?? {});
    },
  };
}

function command<T>(shape: z.ZodMiniType<T>, answer: (input: T) => unknown): Route {
  return {
    accepts: { type: 'application/json', maxBytes: 4 * FLOW_LIMITS.fileBytes },
    answer: async (_search, body) => jsonReply((await answer(checked(shape, () => JSON.parse(`${body}`)))) ?? {}),
  };
}

function refuseOversized(definition: JsonObject): void {
  const report = new Report();
  if (plainData(definition, report) === undefined) throw new FlowError(report.problems);
}

function designRoutes(workspace: Workspace): Record<string, Route> {
  const { file, samples } = workspace;
  return {
    'GET /api/schema': query(NOTHING, flowJsonSchema),
    'GET /api/flow': query(NOTHING, () => workspace.view()),
    'POST /api/flow': command(SAVE, (request) => {
      refuseOversized(request.definition);
      return workspace.view(file.save(request));
    }),
    'POST /api/undo': command(REVISION, ({ revision }) => workspace.view(file.travel('undo', revision))),
    'POST /api/redo': command(REVISION, ({ revision }) => workspace.view(file.travel('redo', revision))),
    'POST /api/sample': {
      accepts: { type: 'application/octet-stream', maxBytes: SAMPLE_BYTES },
      ...query(SAMPLE, ({ source, name }, bytes) => {
        if (!sourceNames(file.current().definition).includes(source))
          throw new RequestError(422, `The flow has no source "${source}".`);
        samples.set(source, { name, bytes });
      }),
    },
    'GET /api/preview': query(PREVIEW, async ({ replay }) => (await workspace.preview(replay)).view()),
    'GET /api/preview/table': query(PREVIEW_TABLE, async ({ replay, kind, node, offset }) =>
      tablePage((await workspace.preview(replay)).table(kind, node), offset),
    ),
  };
}

function liveRoutes(live: Live, samples: Samples): Record<string, Route> {
  return {
    'GET /api/live': query(NOTHING, () => live.view()),
    'GET /api/live/table': query(TABLE, async ({ kind, node, offset }) =>
      tablePage((await live.session?.table(kind, node)) ?? [], offset),
    ),
    'GET /api/live/chart': query(CHART, ({ node, measure }) => live.session?.chart(node, measure) ?? { series: [] }),
    'POST /api/live/send': command(SEND, ({ seconds }) => live.send(samples, seconds)),
    'POST /api/live/restart': command(NOTHING, () => live.restart()),
  };
}

export async function startConsole({ file, samples, target, port = 0 }: ConsoleOptions): Promise<Listening> {
  const workspace = new Workspace(file, samples);
  const live = new Live(target, () => workspace.program());
  const routes: Routes = new Map(Object.entries({ ...designRoutes(workspace), ...liveRoutes(live, samples) }));
  for (const [path, name, type] of PAGE_FILES) {
    const answer: Route['answer'] = async () => ({
      type: `${type}; charset=utf-8`,
      body: await readFile(packagePath('dist', 'console', name)),
    });
    routes.set(`GET ${path}`, { answer });
  }
  const server = await listen(routes, port);
  return {
    url: server.url,
    async close() {
      await server.close();
      workspace.stop();
      await live.close();
    },
  };
}
