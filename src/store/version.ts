import { hash } from 'node:crypto';

/**
 * The version that a record has once `body` is saved over `version`. It is never 0, which stands for no record.
 *
 * A counter would not do. When Redis loses its last writes, a counter goes back and then reaches the same numbers with
 * other content, so a process that read the lost content could still save over the new.
 */
export const nextVersion = (version: number, body: string) =>
  hash('sha1', `${version} ${body}`, 'buffer').readUIntBE(0, 6) + 1;
