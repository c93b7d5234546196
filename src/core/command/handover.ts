// The grammar of `handover [CLUSTERS] [since=12h]`.
import { parseDuration } from '../duration.ts';
import { type Refused, refuse, say } from '../phrase.ts';
import { type Draft, isBare } from './arguments.ts';
import { type Command, formatCommand, type Target } from './command.ts';
import { type Mistake, mistake } from './mistakes.ts';

export const formatHandover = ({ target, sinceMs }: { target?: Target; sinceMs?: number }) =>
  formatCommand('handover', target ?? { cluster: '', names: [] }, {}, { sinceMs });

/** In `handover 12h`, the duration would otherwise be read as a cluster. */
export function bareDuration(draft: Draft): Mistake | undefined {
  const { args, clusterNames } = draft;
  const bare = args.find((arg) => isBare(arg) && !clusterNames.includes(arg.value) && 'ms' in parseDuration(arg.value));
  const meant = { ...draft, args: args.map((arg) => (arg === bare ? { ...arg, key: 'since' } : arg)) };
  return bare && mistake('stray-word', say`A duration needs since= in front.`, meant);
}

export function readHandover(target: Target | undefined, sinceMs: number | undefined): Command | Refused {
  if (!target?.names.length) return { verb: 'handover', target, sinceMs };
  const whole = { command: formatHandover({ target: { ...target, names: [] }, sinceMs }) };
  const narrow = { command: formatCommand('status', target) };
  return refuse('bad-target', say`A handover covers whole clusters: ${whole}. For groups: ${narrow}`);
}
