// The freeze and unfreeze commands.

import { describeHeldStarts } from '../../core/approval/held-starts.ts';
import { freezeRole } from '../../core/approval/permissions.ts';
import { auditEvent } from '../../core/audit.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { type Command, formatCommand, LIMITS, type Target } from '../../core/command/command.ts';
import { type FreezeEdit, type FreezeScope, liftFreezes, setFreezes } from '../../core/freeze/edit.ts';
import { endedFreezes } from '../../core/freeze/ended.ts';
import { type Freeze, isFreezeInForce } from '../../core/freeze/freeze.ts';
import { isGlob } from '../../core/names.ts';
import { join, mentionPeople, type Phrase, type Refused, refuse, say } from '../../core/phrase.ts';
import { describeHeldWakes } from '../../core/sleep/held-wakes.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import { transact } from '../engine/transact.ts';
import { withoutClusters } from '../groups/find.ts';
import { findBothKinds } from '../groups/find-resources.ts';
import type { Context } from '../ports.ts';
import { FREEZES, FREEZES_ID } from '../records/freezes.ts';
import { loadScheduled } from '../records/queries.ts';
import { listSleeps } from '../records/sleeps.ts';
import { admitApprover, admitResponder, type Caller } from '../roles.ts';
import { timesOf } from './draft.ts';
import { auditRefusal, typedGroups } from './refusals.ts';

type FreezeCommand = Extract<Command, { verb: 'freeze' | 'unfreeze' }>;
/** `unannounced` holds the announcement if it could not be posted in the caller's channel. */
export type Announced = { kind: 'announced'; unannounced?: Phrase };

const MOST_STARTS = 1000;

const retyper = (command: FreezeCommand) => (target: Target) => formatCommand(command.verb, target, {}, command);

async function admit(context: Context, cluster: Cluster, { user, channel }: Caller, command: FreezeCommand) {
  const approver = await admitApprover(context, cluster, user);
  const responder = approver.kind === 'refused' ? await admitResponder(context, cluster, user) : approver;
  return freezeRole(cluster, { ...command, channel }, { approver, responder });
}

async function prepareFreeze(context: Context, clusters: Cluster[], caller: Caller, command: FreezeCommand) {
  const { target, forMs, except, reason = '' } = command;
  const times = await timesOf(context, caller.user, command);
  if (times.kind === 'refused') return times;
  const found = target.names.length ? await findBothKinds(context, clusters, target, retyper(command)) : undefined;
  if (found?.kind === 'refused') return found;
  if (found && found.members.length > LIMITS.groups)
    return refuse(
      'too-many-groups',
      say`That matches ${found.members.length} groups, and one freeze takes ${LIMITS.groups} at most. Freeze whole clusters, or split the list.`,
    );

  const scopes: FreezeScope[] =
    found?.members.map(({ cluster, locator: { name, shortNames, label } }) => ({
      cluster,
      group: { name, shortNames, label },
    })) ?? clusters.map((cluster) => ({ cluster }));
  const since = context.clock.now();
  const details = { ...caller, reason, except, since, until: times.endsAt ?? (forMs && since + forMs) };
  // Unfreeze knows only the frozen groups' own names: not an ASG's, nor one that was left out.
  const isOneGlob = target.names.length === 1 && target.names.every(isGlob);
  const names = isOneGlob ? target.names : [...new Set(scopes.flatMap(({ group }) => group?.label ?? []))];
  return (freezes: Freeze[]) => setFreezes(freezes, scopes, details, formatCommand('unfreeze', { ...target, names }));
}

async function prepareUnfreeze(context: Context, clusters: Cluster[], { user }: Caller, command: FreezeCommand) {
  const { target, reason } = command;
  // A group that the freeze left out is not frozen, so only AWS can tell its name from a typo.
  const excludes = target.names.some((name) => name.startsWith('!'));
  const areNamesReal =
    excludes && (await findBothKinds(context, clusters, target, retyper(command))).kind === 'members';
  return (freezes: Freeze[]) => liftFreezes(freezes, clusters, target.names, { user, reason, areNamesReal });
}

/** The freeze is set by now, so it is announced even if the starts cannot be read. */
async function loadHeldWork(context: Context, freezes: Freeze[]): Promise<Phrase> {
  const { config, clock } = context;
  try {
    const [scheduled, sleeps] = await Promise.all([
      loadScheduled(context, undefined, MOST_STARTS),
      listSleeps(context),
    ]);
    const held = [
      describeHeldStarts(scheduled, config, freezes),
      describeHeldWakes(sleeps, config, freezes, clock.now()),
    ];
    return join(
      held.filter((text) => text.length),
      '\n',
    );
  } catch (error) {
    context.observer.fault(error, 'listing the starts that a freeze holds');
    return say`I could not check which approved starts and wakes this freeze holds. To see them: ${{ command: 'status' }}`;
  }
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
    await auditRefusal(context, caller, refused.refusal, typedGroups(having('refused'), target.names), {
      reason,
      verb,
    });
    return withoutClusters(refused.refusal, having('refused'), clusters, retyper(command), target);
  }
  const editOf = await (verb === 'freeze' ? prepareFreeze : prepareUnfreeze)(context, clusters, caller, command);
  if (typeof editOf !== 'function') return editOf;

  const emergencies = having('responder');
  const { value: edit } = await transact(context, async (transaction): Promise<FreezeEdit | Refused> => {
    const list = await transaction.open(FREEZES, FREEZES_ID);
    const { now } = transaction;
    const result = editOf(list?.freezes.filter((freeze) => isFreezeInForce(freeze, now)) ?? []);
    if (result.kind === 'refused') return result;
    const events = result.edited.map(({ cluster, group, until, except }) =>
      auditEvent(verb === 'freeze' ? 'frozen' : 'unfrozen', now, {
        cluster,
        user: caller.user,
        reason,
        card: { channel: caller.channel },
        group: group?.name,
        groupShortNames: group?.shortNames,
        detail: except && `except=${except}`,
        until: until === undefined ? undefined : new Date(until).toISOString(),
        emergency: emergencies.some(({ alias }) => alias === cluster) || undefined,
      }),
    );
    const ended = endedFreezes(list, result.freezes, now);
    transaction.save(FREEZES, FREEZES_ID, { freezes: result.freezes, wakeAt: now, ended }, events);
    return result;
  });
  if (!edit || edit.kind === 'refused') return edit ?? refuse('fault', say`The freezes could not be saved.`);

  const approvers = [...new Set(emergencies.flatMap(({ policy }) => policy.approvers))];
  const lead = emergencies.length ? say`Emergency, for ${mentionPeople(approvers)}: ` : '';
  const held = verb === 'freeze' ? await loadHeldWork(context, edit.edited) : [];
  const text = say`${lead}${edit.text}${held.length ? say`\n${held}` : ''}`;
  const channels = new Set([caller.channel, ...edit.edited.map(({ channel }) => channel)]);
  const [here] = await Promise.all([...channels].map((id) => context.messenger.announce(id, text)));
  return { kind: 'announced', unannounced: here?.kind === 'sent' ? undefined : text };
}
