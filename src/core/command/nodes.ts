// Reads the commands that name nodes and no group: `replace`, and the drain commands of other tools.
import { clip, type Refused, refuse, say } from '../phrase.ts';
import { type Draft, isBare, isSize } from './arguments.ts';
import { type Command, LIMITS, type NamedNodes } from './command.ts';
import { splitNames } from './values.ts';

const NODE_NAME = /^[a-z0-9][\w.-]{0,252}$/i;
/** kubectl prints and accepts a node as `node/NAME`. */
const KUBECTL_KIND = /^(nodes?|no)$/i;

/** Reads a list such as `prod/ip-10-0-1-5,i-0abc`. The form's field is read with this too. */
export function readNodes(words: string[], clusterNames: string[] = []): NamedNodes | Refused {
  const isCluster = (name: string) => clusterNames.some((known) => known.toLowerCase() === name.toLowerCase());
  const nodes = new Set<string>();
  let cluster: string | undefined;
  for (const name of words.flatMap(splitNames).filter((word) => !/^(nodes?|and)$/i.test(word))) {
    const slash = name.indexOf('/');
    const [prefix, node] = [name.slice(0, Math.max(slash, 0)), name.slice(slash + 1)];
    if (prefix && (isCluster(prefix) || !KUBECTL_KIND.test(prefix))) {
      if (cluster && cluster.toLowerCase() !== prefix.toLowerCase())
        return refuse('bad-target', say`These nodes are in different clusters. Send one command for each cluster.`);
      cluster ??= prefix;
    }
    if (node && !NODE_NAME.test(node))
      return refuse(
        'bad-target',
        say`"${clip(name, 80)}" is not a node's name or an instance ID. Name each node in full, or as in ip-10-0-1-5.`,
      );
    if (node) nodes.add(node);
  }
  if (!nodes.size)
    return refuse(
      'missing-target',
      say`Name the nodes, as in ${{ command: 'replace ip-10-0-1-5' }} To see the names: ${{ command: 'status' }}`,
    );
  if (nodes.size > LIMITS.replacedNodes)
    return refuse(
      'size-limit',
      say`That names ${nodes.size} nodes, and one command takes ${LIMITS.replacedNodes} at most. Send the others afterwards.`,
    );
  return { ...(cluster && { cluster }), nodes: [...nodes] };
}

function whyNotWithReplace(key: string): string | undefined {
  if (isSize(key)) return 'it changes no size, and AWS starts a new node for each one that goes';
  if (key === 'at') return 'the nodes may be others by then, so it starts when it is approved';
  if (key === 'for' || key === 'until') return 'a terminated node cannot be brought back';
  return key === 'drain' ? 'it always drains' : undefined;
}

/** Refuses a setting of `scale` that makes no sense for `replace`, and says why. */
export function settingOfScale({ args }: Draft): Refused | undefined {
  for (const { key = '' } of args) {
    const why = whyNotWithReplace(key);
    if (why) return refuse('unknown-key', say`replace takes no ${key}=: ${why}. Leave it out.`);
  }
  return undefined;
}

export function readReplace({ args }: Draft, reason: string | undefined, clusterNames: string[]): Command | Refused {
  const valuesOf = (key: string) => args.filter((arg) => arg.key === key).map(({ value }) => value);
  const flag = args.find(({ key }) => key && key !== 'cluster' && key !== 'reason')?.flag;
  if (flag) return refuse('unknown-flag', say`replace finds each node's group itself. Leave ${flag} out.`);
  const clusters = valuesOf('cluster').map((cluster) => `${cluster}/`);
  const named = readNodes([...clusters, ...args.filter(isBare).map(({ value }) => value)], clusterNames);
  return 'refusal' in named ? named : { verb: 'replace', ...named, ...(reason && { reason }) };
}

/** These flags of kubectl and the AWS CLI are followed by a value, which is not a node. */
const TAKES_VALUE =
  /^(-[lnsv]|--(as|as-group|as-uid|cache-dir|certificate-authority|chunk-size|client-certificate|client-key|cluster|context|grace-period|kubeconfig|namespace|pod-selector|request-timeout|selector|server|skip-wait-for-delete-timeout|timeout|token|user|v|profile|region|output|query|endpoint-url|color))$/;
const TERMINATE = 'terminate-instance-in-auto-scaling-group';
const DRAIN_PROGRAM = /^(\w+=.*|k|(.*\/)?(kubectl|aws)|autoscaling)$/i;

function readShellCommand(words: string[]) {
  const flags = new Map<string, string>();
  const bare: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, flag, inline] = /^(-[^=]*)(?:=(.*))?$/.exec(word) ?? [];
    if (flag === undefined) bare.push(word);
    else flags.set(flag, inline ?? (TAKES_VALUE.test(flag) || flag === '--instance-id' ? (rest.shift() ?? '') : ''));
  }
  const [verb = '', ...operands] = bare.slice(
    Math.max(
      bare.findIndex((word) => !DRAIN_PROGRAM.test(word)),
      0,
    ),
  );
  return { verb: verb.toLowerCase(), operands: operands.filter((word) => !/=|^(true|false)$/.test(word)), flags };
}

/** Reads `drain NODE`, `kubectl drain` and AWS's command that terminates an instance. Any other text gives undefined. */
export function readDrain(words: string[], clusterNames: string[]): Command | Refused | undefined {
  const commands = words
    .join(' ')
    .split(/&&|[;|]| \d?>| #/)
    .map((text) => readShellCommand(text.split(' ').filter(Boolean)));
  if (!['drain', 'cordon', TERMINATE].includes(commands[0]?.verb ?? '')) return undefined;
  const drains = commands.filter(({ verb }) => verb === 'drain' || verb === TERMINATE);
  if (!drains.length) return undefined;
  const named = readNodes(
    drains.flatMap(({ operands, flags }) => [...operands, flags.get('--instance-id') ?? '']),
    clusterNames,
  );
  if ('refusal' in named) return named;
  // A kubeconfig context has any name, so it counts only if it ends in a known cluster's name, as EKS's ARN does.
  const context = (drains[0]?.flags.get('--context') ?? drains[0]?.flags.get('--cluster'))?.split('/').at(-1);
  const cluster = named.cluster ?? clusterNames.find((name) => name === context);
  return { verb: 'drain', ...named, ...(cluster && { cluster }) };
}
