// The replace command, and the answer to a pasted command that drains or terminates a node.

import { withApprovalRules } from '../../core/approval/rules.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { type Command, replaceCommand, scaleCommand } from '../../core/command/command.ts';
import { shortName } from '../../core/drain/instance.ts';
import { terminationRefusal, terminationWarning } from '../../core/drain/termination-right.ts';
import { freezeRefusal } from '../../core/freeze/freeze.ts';
import { groupBy } from '../../core/lists.ts';
import { unreadableReason } from '../../core/node-group/group.ts';
import { join, type Refused, refuse, say } from '../../core/phrase.ts';
import { previewChange } from '../../core/preview/preview.ts';
import { onceForEach } from '../../core/remembered.ts';
import type { Change } from '../../core/request/change.ts';
import { timingFrom } from '../../core/request/timing.ts';
import { drains, type Surveyed } from '../../core/scale-down/choose.ts';
import { replacementRefusal, withNodesToReplace } from '../../core/scale-down/replace.ts';
import { sleepRefusal } from '../../core/sleep/refusal.ts';
import { loadLiveWarnings } from '../card/other-cards.ts';
import { surveyCluster } from '../drain/survey-cluster.ts';
import { clustersOf } from '../groups/find.ts';
import { type DetailedReading, readInDetail } from '../groups/read-in-detail.ts';
import type { Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { loadSleeps } from '../records/sleeps.ts';
import { admitMember, type Caller } from '../roles.ts';
import { admitRequesterInAll, type Drafted, newRequest } from './draft.ts';
import { type FoundNode, findNodes } from './find-nodes.ts';
import { openDrafted } from './propose.ts';

export type ReplaceCommand = Extract<Command, { verb: 'replace' }>;

/** The same for every request to replace these instances. */
export const replacementKey = (instanceIds: string[]) => ({ replace: instanceIds.toSorted() });

async function previewReplacement(
  context: Context,
  read: DetailedReading,
  named: string[],
  readSurvey: () => Promise<Surveyed>,
  reason?: string,
) {
  const { cluster, locator, reading, ...details } = read;
  if (reading.kind !== 'found')
    return { kind: 'refused' as const, refusal: unreadableReason(`${cluster.alias}/${locator.label}`, reading) };
  const { group } = reading;
  const asleep = sleepRefusal(await loadSleeps(context, [clusterIdOf(cluster)]), group.ref);
  if (asleep) return { kind: 'refused' as const, refusal: asleep };
  const ruledOut = replacementRefusal(cluster, group, details.shortage);
  if (ruledOut) return ruledOut;
  const [survey, right] = await Promise.all([readSurvey(), context.fleet.terminationRight(cluster, group.ref.asgName)]);
  const refused = terminationRefusal(group.ref, right) ?? survey;
  if (refused.kind === 'refused') return refused;

  const remarks = [terminationWarning(group.ref, right) ?? []].flat();
  const input = {
    cluster,
    resource: group,
    asked: {},
    tracks: {},
    timing: timingFrom({}),
    extras: { reason },
    isWanted: true,
  };
  const previewed = previewChange(
    { ...input, previewContext: { ...details, remarks, othersEmpty: false } },
    context.clock.now(),
  );
  if (previewed.kind === 'change')
    return withNodesToReplace(previewed.change, cluster, group, refused.survey, named, reason);
  return previewed.kind === 'refused' ? previewed : refuse('unchanged', say`There is nothing to replace.`);
}

async function draftReplacement(context: Context, caller: Caller, command: ReplaceCommand): Promise<Drafted> {
  const { nodes: words, reason } = command;
  const member = await admitMember(context, caller.user);
  if (member.kind === 'refused') return member;
  const found = await findNodes(
    context,
    command.cluster,
    words,
    (cluster) => replaceCommand(cluster, words, reason).command,
  );
  if (found.kind === 'refused') return found;

  const groups = [...groupBy(found.nodes, ({ cluster, locator }) => `${cluster.alias}/${locator.name}`).values()];
  const members = groups.flatMap((nodes) => nodes.slice(0, 1));
  const clusters = clustersOf(members);
  const admitted = await admitRequesterInAll(context, caller, clusters, reason);
  if ('refusal' in admitted) return { ...admitted, members };
  const freezes = await loadFreezes(context);
  const [frozen] = members.flatMap(({ cluster, locator }) => freezeRefusal(freezes, cluster, locator.name) ?? []);
  if (frozen) return { kind: 'refused', refusal: frozen, members };

  const surveyOf = onceForEach((cluster: Cluster) => surveyCluster(context, cluster));
  const changes: Change[] = [];
  for (const read of await readInDetail(context, members)) {
    const named = found.nodes.filter(
      ({ cluster, locator }) => cluster === read.cluster && locator.name === read.locator.name,
    );
    const previewed = await previewReplacement(
      context,
      read,
      named.map(({ instanceId }) => instanceId),
      () => surveyOf(read.cluster),
      reason,
    );
    if (previewed.kind === 'refused') return { ...previewed, members };
    changes.push(previewed.change);
  }
  const key = replacementKey(found.nodes.map(({ instanceId }) => instanceId));
  const request = newRequest(
    context,
    caller,
    { verb: 'replace', extras: { reason }, key },
    { changes, unchanged: [] },
    timingFrom({}),
    admitted,
  );
  const liveWarnings = await loadLiveWarnings(context, request);
  return { kind: 'drafted', request: withApprovalRules({ ...request, liveWarnings }, context.config, new Map()) };
}

export const proposeReplacement = async (context: Context, caller: Caller, command: ReplaceCommand) =>
  openDrafted(context, caller, await draftReplacement(context, caller, command), {
    names: command.nodes,
    reason: command.reason,
  });

/** A runbook's command for a node can mean either of two things here, so the answer offers both. */
export async function explainDrain(
  context: Context,
  caller: Caller,
  { cluster, nodes: words }: Extract<Command, { verb: 'drain' }>,
): Promise<Refused> {
  const member = await admitMember(context, caller.user);
  if (member.kind === 'refused') return member;
  const found = await findNodes(context, cluster, words, (other) => replaceCommand(other, words).command);
  if (found.kind === 'refused') return found;
  const [undrainable] = found.nodes.filter((node) => !drains({}, node.cluster));
  if (undrainable)
    return refuse(
      'no-drain',
      say`I do not drain nodes in ${undrainable.cluster.alias}, because it is not set up for that (kubernetes: drain).`,
    );

  const nameOf = ({ instanceId, name }: FoundNode) =>
    words.includes(instanceId) ? instanceId : shortName({ id: instanceId, node: name });
  const removals = [
    ...groupBy(found.nodes, ({ cluster, locator }) => `${cluster.alias}/${locator.name}`).values(),
  ].flatMap(([first, ...rest]) => {
    if (!first) return [];
    const { cluster, locator } = first;
    const { min = 0, desired = 0 } = locator.sizes ?? {};
    const left = desired - rest.length - 1;
    return [
      [
        scaleCommand({ cluster: cluster.alias, label: locator.label }, left < min ? { min: left } : {}, {
          remove: [first, ...rest].map(nameOf),
        }),
      ],
    ];
  });
  const [only, ...others] = clustersOf(found.nodes);
  const replace = replaceCommand(others.length ? undefined : only?.alias, found.nodes.map(nameOf));
  return refuse(
    'choose-drain',
    say`Should a new node take its place?\nTo drain it and get a new one: ${replace}\nTo drain it and shrink the group: ${join(removals, ' and ')}`,
  );
}
