// The values of cpu=, memory= and gpu=. The API takes a negative limit, and memory in bytes, so the bot checks them itself.

import type { Refused } from '../phrase.ts';
import { clip, refuse, say } from '../phrase.ts';
import { amountOf } from '../quantity.ts';
import { type LIMIT_KEYS_TYPED, LIMITS } from './command.ts';

type Key = (typeof LIMIT_KEYS_TYPED)[number];

const MOST_BYTES = 2 ** 50;

const FORMS: Record<Key, { pattern: RegExp; what: string; examples: [string, string] }> = {
  cpu: { pattern: /^(\d+(\.\d+)?k?|\d+m)$/, what: 'a number of CPUs', examples: ['200', '+50'] },
  memory: {
    pattern: /^(0|\d+(\.\d+)?([KMGTP]i|[kMGTP]))$/,
    what: 'an amount of memory',
    examples: ['400Gi', '+100Gi'],
  },
  gpu: { pattern: /^\d+$/, what: 'a whole number', examples: ['8', '+2'] },
};

/** People write 400gi, 400GiB and 400GB. A lone `m` is left alone, since Kubernetes would read it as thousandths of a byte. */
const withKubernetesUnit = (size: string) =>
  size.replace(/(?<=\d)(?!m$)([kmgtp])(i?)b?$/i, (_, prefix: string, binary: string) =>
    binary ? `${prefix.toUpperCase()}i` : prefix.toUpperCase().replace('K', 'k'),
  );

/** Returns the value as a quantity that Kubernetes reads, with its sign if it is relative. */
export function readLimit(key: Key, typed: string): string | Refused {
  if (/^unlimited$/i.test(typed)) return 'unlimited';
  const size = key === 'memory' ? withKubernetesUnit(typed) : typed;
  const [amount, shown] = [size.replace(/^[+-]/, ''), `${key}=${clip(typed, 40)}`];
  const { pattern, what, examples } = FORMS[key];
  if (key === 'memory' && /^\d+(\.\d+)?m?$/.test(amount) && !pattern.test(amount))
    return refuse('bad-size', say`${shown} needs a unit, as in memory=${clip(size.replace('m', ''), 20)}Gi.`, key);
  if (!pattern.test(amount))
    return refuse(
      'bad-size',
      say`${shown} is not ${what}. Write ${key}=${examples[0]}, or ${key}=${examples[1]} for more.`,
      key,
    );
  const isTooLarge = key === 'memory' ? amountOf(key, amount) > MOST_BYTES : amountOf('', amount) > LIMITS.size;
  const most = key === 'memory' ? '1Pi' : LIMITS.size.toLocaleString('en');
  return isTooLarge ? refuse('size-limit', say`${shown} is too large: the limit is ${most}.`, key) : size;
}
