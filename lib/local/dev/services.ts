/// <reference path="./embedded.d.ts" />
import { once } from 'node:events';
import type { RequestListener, Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import dynalite from 'dynalite';
import kinesalite from 'kinesalite';
import { DEV_INFO_PATH } from '../../client/dev-info.ts';
import { TidemarkError } from '../../core/errors.ts';

const HOST = '127.0.0.1';
const CHANGES_STREAM = /\.(?:PutRecords?|SplitShard|MergeShards)$/;

export interface ServiceOptions {
  /** Where each service stores its data. The default is memory. */
  kinesisPath?: string;
  dynamodbPath?: string;
  kinesisPort?: number;
  dynamodbPort?: number;
  /** Called after records were put or shards changed. */
  onStreamChange?(): void;
  /** What a client that looks for a running `dev` is told. */
  describe?(): object | undefined;
}

export interface Services {
  kinesis: string;
  dynamodb: string;
  stop(): Promise<void>;
}

function guard(server: Server, options: ServiceOptions): void {
  const [serve] = server.listeners('request') as RequestListener[];
  server.removeAllListeners('request');
  // A client that reuses a connection just as the server drops it cannot tell whether its write landed.
  server.keepAliveTimeout = 0;
  server.on('request', (request, response) => {
    // Both services take any credentials and allow every origin, which would open them to any web page.
    if (request.headers.origin !== undefined) return void response.writeHead(403).end();
    if (request.method === 'GET' && request.url === DEV_INFO_PATH) {
      const info = request.headers.host?.match(/^(?:127\.0\.0\.1|localhost):/) ? options.describe?.() : undefined;
      return void response.writeHead(info ? 200 : 404).end(JSON.stringify(info));
    }
    if (CHANGES_STREAM.test(String(request.headers['x-amz-target']))) {
      response.on('close', () => options.onStreamChange?.());
    }
    serve(request, response);
    // Their own listener ends the process when a client hangs up in the middle of a request.
    request.removeAllListeners('error');
  });
}

async function listen(server: Server, port = 0): Promise<string> {
  try {
    await once(server.listen(port, HOST), 'listening');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
    throw new TidemarkError(`Port ${port} is in use. Choose another, or leave the option out for a free one.`);
  }
  return `http://${HOST}:${(server.address() as AddressInfo).port}`;
}

async function close(server: Server): Promise<void> {
  // dynalite closes its database only if it is listening.
  if (!server.listening) await listen(server);
  server.on('connection', (socket) => socket.destroy());
  server.closeAllConnections();
  await promisify(server.close.bind(server))();
}

/** Starts kinesalite and dynalite in this process, on loopback. */
export async function startServices(options: ServiceOptions = {}): Promise<Services> {
  const servers = [
    kinesalite({
      path: options.kinesisPath,
      createStreamMs: 0,
      deleteStreamMs: 0,
      updateStreamMs: 0,
      shardLimit: 10_000,
    }),
    dynalite({ path: options.dynamodbPath, createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 }),
  ];
  for (const server of servers) guard(server, options);
  const stop = async (): Promise<void> => {
    await Promise.all(servers.map(close));
  };
  try {
    const kinesis = await listen(servers[0], options.kinesisPort);
    return { kinesis, dynamodb: await listen(servers[1], options.dynamodbPort), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
