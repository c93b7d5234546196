// The freeze and unfreeze commands.
import { auditEvent } from '../../core/audit.ts';
import type { Cluster } from '../../core/cluster.ts';
import { type Command, formatCommand, LIMITS, type Target } from '../../core/command/command.ts';
import { type Edit, liftFreezes, type Scope, setFreezes } from '../../core/freeze/edit.ts';
import { type Freeze, inForce } from '../../core/freeze/freeze.ts';
import { isGlob } from '../../core/names.ts';
import { type Phrase, people, type Refused, refuse, say } from '../../core/phrase.ts';
import { channelRefusal } from '../../core/policy.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import { transact } from '../engine/transact.ts';
import { FREEZES, FREEZES_ID } from '../freezes/record.ts';
import type { Context } from '../ports.ts';
import { admitApprover, admitResponder, type Caller } from '../roles.ts';
import { timesOf } from './draft.ts';
import { findGroups, withoutClusters } from './lookup.ts';
import { auditRefusal, typedSubjects } from './refusals.ts';

type FreezeCommand = Extract<Command, { verb: 'freeze' | 'unfreeze' }>;
/** `unannounced` is set when the caller's channel still has to hear of it. */
export type Announced = { kind: 'announced'; unannounced?: Phrase };

const retyper = (command: FreezeCommand) => (target: Target) => formatCommand(command.verb, target, {}, command);

async function admit(
  context: Context,
  cluster: Cluster,
  caller: Caller,
  command: FreezeCommand,
): Promise<{ kind: 'approver' | 'responder' } | Refused> {
  const approver = await admitApprover(context, cluster, caller.user);
  const mayLift = approver.kind === 'refused' && command.verb === 'unfreeze' && cluster.policy.emergency;
  const responder = mayLift ? await admitResponder(context, cluster, caller.user) : undefined;
  if (approver.kind === 'refused' && responder?.kind !== 'admitted') return approver;

  const refusal = channelRefusal(cluster, caller.channel);
  if (refusal) return { kind: 'refused', refusal };
  if (approver.kind === 'admitted') return { kind: 'approver' };
  if (command.reason) return { kind: 'responder' };
  return refuse(
    'needs-reason',
    say`As an emergency responder you can lift a freeze, with a reason. Send it again with reason= and why at its end.`,
  );
}

async function freezing(context: Context, clusters: Cluster[], caller: Caller, command: FreezeCommand) {
  const { target, forMs, reason = '' } = command;
  const times = await timesOf(context, caller.user, command);
  if (times.kind === 'refused') return times;
  const found = target.names.length ? await findGroups(context, clusters, target, retyper(command)) : undefined;
  if (found?.kind === 'refused') return found;
  if (found && found.members.length > LIMITS.groups)
    return refuse(
      'too-many-groups',
      say`That matches ${found.members.length} groups, and one freeze takes ${LIMITS.groups} at most. Freeze whole clusters, or split the list.`,
    );

  const scopes: Scope[] =
    found?.members.map(({ cluster, locator: { name, shortNames, label } }) => ({
      cluster,
      group: { name, shortNames, label },
    })) ?? clusters.map((cluster) => ({ cluster }));
  const since = context.clock.now();
  const terms = { ...caller, reason, since, until: times.endsAt ?? (forMs && since + forMs) };
  // Unfreeze knows only the frozen groups' own names: not an ASG's, nor one that was left out.
  const isOneGlob = target.names.length === 1 && target.names.every(isGlob);
  const names = isOneGlob ? target.names : [...new Set(scopes.flatMap(({ group }) => group?.label ?? []))];
  return (freezes: Freeze[]) => setFreezes(freezes, scopes, terms, formatCommand('unfreeze', { ...target, names }));
}

export async function changeFreeze(
  context: Context,
  caller: Caller,
  command: FreezeCommand,
): Promise<Announced | Refused> {
  const { verb, target, reason } = command;
  const resolved = resolveClusters(context.config, target, retyper(command));
  if (resolved.kind === 'refused') return resolved;
  const { clusters } = resolved;
  const roles = await Promise.all(clusters.map((cluster) => admit(context, cluster, caller, command)));
  const having = (kind: string) => clusters.filter((_, index) => roles[index]?.kind === kind);
  const refused = roles.find((role) => role.kind === 'refused');
  if (refused) {
    await auditRefusal(context, caller, refused.refusal, typedSubjects(having('refused'), target.names), {
      reason,
      verb,
    });
    return withoutClusters(refused.refusal, having('refused'), clusters, retyper(command), target);
  }
  const editOf =
    verb === 'freeze'
      ? await freezing(context, clusters, caller, command)
      : (freezes: Freeze[]) => liftFreezes(freezes, clusters, target.names, { user: caller.user, reason });
  if (typeof editOf !== 'function') return editOf;

  const emergencies = having('responder');
  const { value: edit } = await transact(context, async (transaction): Promise<Edit | Refused> => {
    const list = await transaction.open(FREEZES, FREEZES_ID);
    const { now } = transaction;
    const edited = editOf(list?.freezes.filter((freeze) => inForce(freeze, now)) ?? []);
    if (edited.kind === 'refused') return edited;
    const events = edited.subjects.map(({ cluster, group, until }) =>
      auditEvent(verb === 'freeze' ? 'frozen' : 'unfrozen', now, {
        cluster,
        user: caller.user,
        reason,
        card: { channel: caller.channel },
        group: group?.name,
        groupShortNames: group?.shortNames,
        until: until === undefined ? undefined : new Date(until).toISOString(),
        emergency: emergencies.some(({ alias }) => alias === cluster) || undefined,
      }),
    );
    transaction.save(FREEZES, FREEZES_ID, { ...list, format: 1, freezes: edited.freezes, wakeAt: now }, events);
    return edited;
  });
  if (!edit || edit.kind === 'refused') return edit ?? refuse('fault', say`The freezes could not be saved.`);

  const approvers = [...new Set(emergencies.flatMap(({ policy }) => policy.approvers))];
  const text = emergencies.length ? say`Emergency, for ${people(approvers)}: ${edit.text}` : edit.text;
  const channels = new Set([caller.channel, ...edit.subjects.map(({ channel }) => channel)]);
  const [here] = await Promise.all([...channels].map((id) => context.messenger.announce(id, text)));
  return { kind: 'announced', unannounced: here?.kind === 'sent' ? undefined : text };
}
