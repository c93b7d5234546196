// Checks what was typed after `wake` or `sleep`.
import { DAY } from '../duration.ts';
import { type Refused, refuse, say, withOffer } from '../phrase.ts';
import { type Command, type CommandOptions, formatCommand, type Target } from './command.ts';

const LONGEST_WAKE = 3 * DAY;

export function readWake(
  verb: 'wake' | 'sleep',
  target: Target | undefined,
  extras: CommandOptions,
): Command | Refused {
  const { forMs, reason } = extras;
  if (!target) return refuse('missing-target', say`Name the cluster. To see what sleeps: ${{ command: 'status' }}`);
  const whole = { ...target, names: [] };
  if (forMs && forMs > LONGEST_WAKE)
    return withOffer(
      refuse('bad-duration', say`A wake lasts 3 days at most. For longer, change the cluster's sleep in the config.`),
      'The longest is',
      formatCommand(verb, whole, {}, { forMs: LONGEST_WAKE, reason }),
    );
  if (!target.names.length) return { verb, target, forMs, reason };
  return withOffer(
    refuse('bad-target', say`${verb} acts on a whole cluster, not on a group.`),
    'Send',
    formatCommand(verb, whole, {}, extras),
  );
}
