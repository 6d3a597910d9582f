import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, TidemarkError } from '../core/errors.ts';

const LOOPBACK = '127.0.0.1';

const SAFETY_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export class RequestError extends TidemarkError {
  override readonly name = 'RequestError';
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Reply {
  type: string;
  body: string | Buffer;
}

export interface Route {
  /** What a POST may carry. The type must be one that no form or simple cross-site request can send. */
  accepts?: { type: 'application/json' | 'application/octet-stream'; maxBytes: number };
  answer(query: URLSearchParams, body: Buffer): Promise<Reply>;
}

/** By method and path, such as `GET /api/flow`. */
export type Routes = Map<string, Route>;

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export function jsonReply(value: unknown): Reply {
  return { type: 'application/json; charset=utf-8', body: JSON.stringify(value) };
}

function refuseStrangers({ headers, method, socket, url }: IncomingMessage): void {
  const ours = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  // Another name for this address is how a site would get past the browser's same-origin rule.
  if (!ours.includes(headers.host ?? '')) throw new RequestError(403, `The console answers only at ${ours[0]}.`);
  const followsLink = method === 'GET' && url === '/' && headers['sec-fetch-dest'] === 'document';
  const otherSite = !['same-origin', 'none'].includes(headers['sec-fetch-site'] ?? 'none') && !followsLink;
  const otherOrigin = headers.origin !== undefined && headers.origin !== `http://${headers.host}`;
  if (otherSite || otherOrigin) throw new RequestError(403, 'The console refuses requests from other sites.');
}

async function readBody(request: IncomingMessage, { accepts }: Route): Promise<Buffer> {
  if (!accepts) return Buffer.alloc(0);
  if (request.headers['content-type']?.split(';')[0].trim().toLowerCase() !== accepts.type) {
    throw new RequestError(415, `The content type must be ${accepts.type}.`);
  }
  const length = request.headers['content-length'];
  if (length === undefined) throw new RequestError(411, 'The request must state its length.');
  if (Number(length) > accepts.maxBytes) {
    throw new RequestError(413, `That is over the limit of ${accepts.maxBytes / 2 ** 20} MiB.`);
  }
  return Buffer.concat(await request.toArray());
}

async function answer(routes: Routes, request: IncomingMessage): Promise<Reply> {
  refuseStrangers(request);
  const [, path, query] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '') ?? [];
  const route = routes.get(`${request.method} ${path}`);
  if (!route) throw new RequestError(404, 'There is no such page.');
  return route.answer(new URLSearchParams(query), await readBody(request, route));
}

function statusOf(error: unknown): number {
  if (error instanceof RequestError) return error.status;
  return error instanceof TidemarkError ? 422 : 500;
}

function send(response: ServerResponse, status: number, { type, body }: Reply): void {
  response.writeHead(status, { ...SAFETY_HEADERS, 'content-type': type, 'content-length': Buffer.byteLength(body) });
  response.end(body);
}

/** Serves the routes on loopback, to the console's own page only. Port 0 takes a free one. */
export async function listen(routes: Routes, port: number): Promise<Listening> {
  const server = createServer((request, response) => {
    answer(routes, request).then(
      (reply) => send(response, 200, reply),
      (error) => send(response, statusOf(error), jsonReply({ error: messageOf(error) })),
    );
  });
  await new Promise<void>((resolve, reject) => {
    server.once('error', (cause) => {
      reject(new TidemarkError(`Cannot listen on port ${port}: ${cause.message}. Choose another with --port.`));
    });
    server.listen(port, LOOPBACK, resolve);
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
