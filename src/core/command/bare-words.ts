// Reads the words that have no key: the rest of a time, and the target.
import { type Argument, isBare } from './arguments.ts';
import type { Target } from './command.ts';
import { momentLength } from './moment.ts';
import { splitNames } from './values.ts';

export const NOUN = /^(nodegroups?|ng)$/i;

const valueFor = (args: Argument[], key: string) => args.find((arg) => arg.key === key)?.value;

/**
 * Joins the bare words after at= or until= into the time. If the target has not appeared yet, only the words that read
 * as a time are joined.
 */
export function joinTimes(typed: Argument[]): Argument[] {
  const args: Argument[] = [];
  const rest = [...typed];
  for (let arg = rest.shift(); arg; arg = rest.shift()) {
    if (arg.key !== 'at' && arg.key !== 'until') {
      args.push(arg);
      continue;
    }
    const end = rest.findIndex((next) => !isBare(next));
    const words = [arg, ...rest.slice(0, end < 0 ? undefined : end)].map(({ value }) => value);
    const hasTarget = args.some(({ key, value }) => (key ? key === 'name' : !NOUN.test(value)));
    const length = hasTarget ? words.length : momentLength(words);
    rest.splice(0, length - 1);
    args.push({ ...arg, value: words.slice(0, length).join(' ').trim() });
  }
  return args;
}

/** The arguments that may name a target, in the order in which they are read. */
function targetArguments(args: Argument[]): Argument[] {
  const withKey = (key: string) => args.filter((arg) => arg.key === key);
  const bare = args.filter(isBare);
  // eksctl puts "nodegroup" after the verb. If no other name is given, that word is taken as the name.
  const hasNoun = NOUN.test(bare[0]?.value ?? '') && (bare.length > 1 || withKey('name').length > 0);
  const asg = withKey('asg');
  // The AWS CLI's Auto Scaling commands name no cluster.
  const anyCluster = asg.length ? [{ key: 'cluster', value: '*' }] : [];
  const [cluster] = [...withKey('cluster'), ...anyCluster];
  return [cluster ?? [], asg, bare.slice(hasNoun ? 1 : 0), withKey('name')].flat();
}

export type TargetReading = { target?: Target; used: Argument[]; strays: Argument[] };

export function readTarget(args: Argument[]): TargetReading {
  const parts = targetArguments(args);
  const [head, next] = parts;
  if (!head) return { used: [], strays: [] };
  const [cluster = '', ...path] = head.value.split('/');
  const isClusterSeparate = head.key === 'cluster' && !path.length;
  const names =
    isClusterSeparate && next?.key === 'asg'
      ? [next.value]
      : splitNames((isClusterSeparate ? next?.value : path.join('/')) ?? '');
  const count = isClusterSeparate ? 2 : 1;
  return {
    target: { cluster, names, region: valueFor(args, 'region') },
    used: parts.slice(0, count),
    strays: parts.slice(count),
  };
}
