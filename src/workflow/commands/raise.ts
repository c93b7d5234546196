// The Raise button, on an alert or a status.

import type { z } from 'zod';
import { askedByRaise, lastTimerOnMax, raiseSchema, timerForRaise } from '../../core/buttons/raise.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { asSizes } from '../../core/node-group/plan.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import type { Change } from '../../core/request/change.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { loadIndex, loadRequest } from '../records/queries.ts';
import { loadTracks } from '../timelines/load.ts';
import { type ButtonHandler, proposeFromButton } from './buttons.ts';

const MOST_OPEN_CARDS = 200;

/** Buttons already posted carry this as JSON, so it must always be readable. */
const valueSchema = raiseSchema.omit({ label: true });

/** The button names the group, and the group's last change gives the id of its timeline. */
async function loadTimerForRaise(context: Context, clusterId: string, name: string) {
  const [last] = await loadIndex(context, indexes.history(clusterId, name), 1);
  const resource = last?.changes.find(
    (change) => change.clusterId === clusterId && change.resource.name === name,
  )?.resource;
  const timer = resource && lastTimerOnMax(await loadTracks(context, resource.id));
  return timer && timerForRaise(timer, await loadRequest(context, timer.request), context.clock.now());
}

/** An open card that asks for at least as much lends its key, so that the click leads to that card. */
async function keyOf(context: Context, clusterId: string, wanted: z.infer<typeof valueSchema>): Promise<string> {
  const { group, desired = 0, max = 0 } = wanted;
  const covers = (change: Change) =>
    change.clusterId === clusterId &&
    change.resource.name === group &&
    (change.preview.after.desired ?? 0) >= desired &&
    (change.preview.after.max ?? 0) >= max;
  const open = await loadIndex(context, indexes.open(), MOST_OPEN_CARDS);
  const covering = open.find(({ raise, changes }) => raise && changes.some(covers));
  return covering?.raise?.key ?? `raise:${clusterId}:${group}:${desired}:${max}`;
}

export const onRaise: ButtonHandler = async (context, press) => {
  const wanted = valueSchema.parse(JSON.parse(press.value));
  const cluster = context.config.clusters.find(({ alias }) => alias === wanted.cluster);
  if (!cluster) return { kind: 'refused', refusal: UNCONFIGURED };
  const clusterId = clusterIdOf(cluster);
  const [key, timer] = await Promise.all([
    keyOf(context, clusterId, wanted),
    wanted.max === undefined ? undefined : loadTimerForRaise(context, clusterId, wanted.group),
  ]);
  return proposeFromButton(context, press, {
    verb: 'scale',
    key,
    groups: [{ cluster, name: wanted.group }],
    fallbackReason: wanted.why,
    raise: { key, workloads: wanted.workloads },
    ...timer,
    ask: ({ sizes }) => ({ kind: 'asked', asked: askedByRaise(wanted, asSizes(sizes)) }),
  });
};
