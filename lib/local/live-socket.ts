import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { InputError } from '../core/errors.ts';

const ADDRESS = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/;

/** Connects to `HOST:PORT`. Without a host, it is this machine. */
export async function openSocket(address: string): Promise<Socket> {
  const [, bracketed, host, port] = ADDRESS.exec(address) ?? [];
  if (!port || +port < 1 || +port > 65_535) {
    throw new InputError(`"${address}" is not an address of the form HOST:PORT, such as localhost:9999.`);
  }
  const socket = connect({ host: bracketed ?? (host || 'localhost'), port: +port });
  try {
    await once(socket, 'connect');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InputError(
      `Cannot connect to ${address} (${code}). Start the server first, for example with: nc -lk ${port}`,
    );
  }
  // The error reaches whoever reads the socket, which may not have begun yet.
  return socket.on('error', () => {});
}
