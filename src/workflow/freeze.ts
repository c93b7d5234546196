// The freeze and unfreeze commands.
import { auditEvent } from '../core/audit.ts';
import { type Cluster, placeOf, resolveCluster } from '../core/cluster.ts';
import { type Extras, formatCommand, type Target } from '../core/command/command.ts';
import { describeFreeze, type Freeze, inForce, isOn, scopeOf, unfreezeCommand } from '../core/freeze.ts';
import { isGlob, matching } from '../core/names.ts';
import { join, type Phrase, people, type Refused, refuse, say } from '../core/phrase.ts';
import { channelRefusal } from '../core/policy.ts';
import { explained } from '../core/request/draft.ts';
import { records } from './keys.ts';
import { findGroups } from './lookup.ts';
import type { Context } from './ports.ts';
import { loadFreezeList } from './records.ts';
import { type Admitted, admitApprover, admitResponder, type Caller } from './roles.ts';
import { commitEvents } from './transact.ts';

type FreezeCommand = { verb: 'freeze' | 'unfreeze'; target: Target } & Extras;
/** `unannounced` is set when the caller's channel still has to hear of it. */
export type Announced = { kind: 'announced'; unannounced?: Phrase };
type Edit = { kind: 'edit'; freezes: Freeze[]; subject: Freeze; text: Phrase };

async function admit(
  context: Context,
  cluster: Cluster,
  caller: Caller,
  command: FreezeCommand,
): Promise<(Admitted & { emergency?: true }) | Refused> {
  const approver = await admitApprover(context, cluster, caller.user);
  const mayLift = approver.kind === 'refused' && command.verb === 'unfreeze' && cluster.policy.emergency;
  const responder = mayLift ? await admitResponder(context, cluster, caller.user) : undefined;
  if (approver.kind === 'refused' && responder?.kind !== 'admitted') return approver;

  const refusal = channelRefusal(cluster, caller.channel);
  if (refusal) return { kind: 'refused', refusal };
  if (approver.kind === 'admitted') return approver;
  if (command.reason) return { kind: 'admitted', emergency: true };
  const withReason = formatCommand('unfreeze', command.target, {}, { reason: '…' });
  return refuse(
    'needs-reason',
    say`As an emergency responder you can lift a freeze, with a reason: ${{ command: withReason }}`,
  );
}

async function freezing(
  context: Context,
  cluster: Cluster,
  caller: Caller,
  { target, forMs, reason = '' }: FreezeCommand,
) {
  const retype = (names: string[]) => formatCommand('freeze', { ...target, names }, {}, { forMs, reason });
  const found = target.names.length ? await findGroups(context, cluster, target.names, retype) : undefined;
  if (found?.kind === 'refused') return found;

  const [locator] = found?.groups ?? [];
  const since = context.clock.now();
  const group = locator && { name: locator.name, shortNames: locator.shortNames, label: locator.label };
  const subject: Freeze = {
    cluster: cluster.alias,
    place: placeOf(cluster),
    group,
    ...caller,
    reason,
    since,
    until: forMs && since + forMs,
  };
  const isTwin = (other: Freeze) => isOn(other, cluster) && other.group?.name === group?.name;
  return (freezes: Freeze[]): Edit | Refused => {
    const longer = freezes.find((other) => isTwin(other) && subject.until && inForce(other, subject.until));
    if (longer) {
      const text = say`${describeFreeze(longer)}. That lasts longer, so it stands. To shorten it, lift it first: ${unfreezeCommand(longer)}`;
      return refuse('already-frozen', text);
    }
    return {
      kind: 'edit',
      subject,
      freezes: [...freezes.filter((other) => !isTwin(other)), subject],
      text: say`${describeFreeze(subject)}\nOpen cards and waiting restores are held too.${forMs ? '' : ' It does not end by itself.'} To lift it: ${unfreezeCommand(subject)}`,
    };
  };
}

/** Works from the stored freezes alone, so that one can be lifted while AWS is unreachable or its group is gone. */
function lifting(cluster: Cluster, { user }: Caller, { target, reason }: FreezeCommand) {
  return (freezes: Freeze[]): Edit | Refused => {
    const here = freezes.filter((freeze) => isOn(freeze, cluster));
    const [name] = target.names;
    const groups = here.flatMap((freeze) => (freeze.group ? [{ ...freeze.group, freeze }] : []));
    const [subject, twin] = name
      ? matching(groups, name).map(({ freeze }) => freeze)
      : here.filter(({ group }) => !group);
    const others = here.filter((freeze) => freeze !== subject || twin).slice(0, 5);
    const standing = join(
      [[], ...others.map((freeze) => say`Still frozen: ${scopeOf(freeze)}. To lift it: ${unfreezeCommand(freeze)}`)],
      '\n',
    );
    if (twin) return refuse('ambiguous-group', say`That name fits several frozen groups.${standing}`);
    if (!subject)
      return refuse(
        'not-frozen',
        say`Nothing to lift: ${[cluster.alias, ...target.names].join('/')} has no freeze of its own.${standing}`,
      );

    const text = say`${{ person: user }} lifted the freeze on ${scopeOf(subject)}${reason ? `: “${reason}”` : '.'}${standing}`;
    return { kind: 'edit', subject, freezes: freezes.filter((freeze) => freeze !== subject), text };
  };
}

export async function changeFreeze(
  context: Context,
  caller: Caller,
  command: FreezeCommand,
): Promise<Announced | Refused> {
  const resolved = resolveCluster(context.config, command.target);
  if (resolved.kind === 'refused') return resolved;
  const { cluster } = resolved;
  const { verb, target, reason } = command;
  if (target.names.length > 1 || target.names.some(isGlob))
    return refuse('one-group', say`${verb} takes one group, or a whole cluster.`);

  const details = { cluster: cluster.alias, user: caller.user, reason, card: { channel: caller.channel } };
  const admitted = await admit(context, cluster, caller, command);
  if (admitted.kind === 'refused') {
    const { code, detail } = explained(admitted.refusal);
    await commitEvents(context, [
      auditEvent('refused', context.clock.now(), {
        ...details,
        group: target.names[0],
        code,
        detail: `${verb}: ${detail}`,
      }),
    ]);
    return admitted;
  }
  const editOf =
    verb === 'freeze' ? await freezing(context, cluster, caller, command) : lifting(cluster, caller, command);
  if (typeof editOf !== 'function') return editOf;

  for (;;) {
    const { version, list } = await loadFreezeList(context);
    const edit = editOf(list.freezes);
    if (edit.kind === 'refused') return edit;
    const { group, until, channel } = edit.subject;
    const event = auditEvent(verb === 'freeze' ? 'frozen' : 'unfrozen', context.clock.now(), {
      ...details,
      group: group?.name,
      groupShortNames: group?.shortNames,
      until: until === undefined ? undefined : new Date(until).toISOString(),
      emergency: admitted.emergency,
    });
    const saves = [{ key: records.freezes, version, body: JSON.stringify({ ...list, freezes: edit.freezes }) }];
    if (!(await commitEvents(context, [event], { saves }))) continue;

    const text = admitted.emergency ? say`Emergency, for ${people(cluster.policy.approvers)}: ${edit.text}` : edit.text;
    const [here] = await Promise.all(
      [...new Set([caller.channel, channel])].map((id) => context.messenger.announce(id, text)),
    );
    return { kind: 'announced', unannounced: here?.kind === 'sent' ? undefined : text };
  }
}
