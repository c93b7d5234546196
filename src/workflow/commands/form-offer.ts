// When no command can be suggested, adds the group's sizes to the refusal, and the values that the form opens with.
import { LIMITS, type Target } from '../../core/command/command.ts';
import { needsZone, resolveTimes } from '../../core/command/moment.ts';
import { decode } from '../../core/command/text.ts';
import { isGlob } from '../../core/names.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import { clip, type Refusal, say } from '../../core/phrase.ts';
import { formatSizes, legendOf } from '../../core/sizes.ts';
import type { FormValues, Understood } from '../../core/suggestion.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import type { Entry } from '../../core/target/members.ts';
import { type Member, resolveMembers } from '../../core/target/members.ts';
import { isExclusion } from '../../core/target/target.ts';
import { listChangeable } from '../groups/find-resources.ts';
import type { Context } from '../ports.ts';
import { admitMember, type Caller, profileOf } from '../roles.ts';
import { findBareGroup, isBareGroup } from './bare-group.ts';

const MOST_SIZES = 5;
const noCommand = () => '';

async function findMembers(
  context: Context,
  typed: Target,
): Promise<{ target: Target; cluster?: string; members: Member<Entry>[] }> {
  const bare = isBareGroup(context, typed) ? await findBareGroup(context, typed) : undefined;
  const target = (bare?.targets.length === 1 && !bare.unread.length && bare.targets[0]) || typed;
  const resolved = resolveClusters(context.config, target, noCommand);
  if (resolved.kind === 'refused') return { target, members: [] };
  const listed = await Promise.all(resolved.clusters.map((cluster) => listChangeable(context, cluster)));
  const found = resolveMembers(
    listed.filter((one) => 'entries' in one),
    target,
    noCommand,
  );
  const cluster = resolved.clusters.length === 1 ? resolved.clusters[0]?.alias : undefined;
  return { target, cluster, members: found.kind === 'members' ? found.members : [] };
}

function sizesLine(members: Member<Entry>[]): string {
  const sizes = members
    .slice(0, MOST_SIZES)
    .flatMap(({ cluster, locator }) =>
      locator.sizes
        ? `${cluster.alias}/${locator.label} is at ${formatSizes(locator.sizes, isPool(locator) ? locator.pool.ref : undefined)}`
        : [],
    );
  const more = members.length > sizes.length ? ` There are ${members.length} groups in all.` : '';
  const legend = legendOf(...members.map(({ locator }) => locator.sizes ?? {}));
  return sizes.length ? `\n${sizes.join(', ')}${legend}.${more}` : '';
}

export async function withForm(
  context: Context,
  caller: Caller,
  refusal: Refusal,
  understood: Understood,
): Promise<Refusal> {
  if ((await admitMember(context, caller.user)).kind === 'refused') return refusal;
  const found = understood.target && (await findMembers(context, understood.target));
  const names = found?.target.names ?? [];
  const isPattern = !found?.cluster || names.some((name) => isGlob(name) || isExclusion(name));

  const { min, desired, max, cpu, memory, gpu, remove, reason, at, until, drain = '' } = understood.settings;
  const { zone = '' } = needsZone({ at, until }) ? await profileOf(context, caller.user) : {};
  const resolved = resolveTimes({ at, until }, zone, context.clock.now());
  const times = resolved.kind === 'times' ? resolved : undefined;
  const form: FormValues = {
    typed: clip(decode(understood.typed), 300),
    cluster: found?.cluster,
    groups: isPattern || !names.length ? [] : found.members.slice(0, LIMITS.groups).map(({ locator }) => locator.label),
    texts: {
      pattern: isPattern ? names.join(',') : undefined,
      min,
      desired,
      max,
      cpu,
      memory,
      gpu,
      remove,
      for: understood.settings.for,
      reason,
    },
    times: { at: times?.startsAt, until: times?.endsAt },
    ticked: [...(understood.verb === 'undo' ? ['undo'] : []), ...(/^(no|false|off)$/i.test(drain) ? ['drain'] : [])],
  };
  return { ...refusal, text: say`${refusal.text}${sizesLine(found?.members ?? [])}`, form };
}
