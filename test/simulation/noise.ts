import { Random } from '../model/random.ts';

const random = new Random(1);

/** Text that does not compress. */
export const noise = (length: number) =>
  Buffer.from(Uint8Array.from({ length }, () => random.int(0, 255)))
    .toString('base64')
    .slice(0, length);
