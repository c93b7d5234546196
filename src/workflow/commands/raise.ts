// The Raise button, on an alert or a status.

import type { z } from 'zod';
import { askedByRaise, lastTimerOn, raiseSchema, timerForRaise } from '../../core/buttons/raise.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import type { Change } from '../../core/request/change.ts';
import { assignments, fieldsOf, onlyRaises } from '../../core/sizes.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { loadIndex, loadRequest } from '../records/queries.ts';
import { loadTracks } from '../timelines/load.ts';
import { type ButtonHandler, proposeFromButton } from './buttons.ts';

const MOST_OPEN_CARDS = 200;
const MOST_LOOKED_BACK = 20;

/** Buttons already posted carry this as JSON, so it must always be readable. */
const valueSchema = raiseSchema.omit({ label: true });

type Wanted = z.infer<typeof valueSchema>;

/** A pool and a group may have the same name. */
const isAbout = ({ clusterId, resource }: Change, wantedIn: string, { group, limits }: Wanted) =>
  clusterId === wantedIn && resource.name === group && isPool(resource) === (limits !== undefined);

/** The button names the resource, and its last change gives the id of its timeline. */
async function loadTimerForRaise(context: Context, clusterId: string, wanted: Wanted) {
  const bounds = fieldsOf(wanted.limits ?? { max: wanted.max });
  const recent = bounds.length
    ? await loadIndex(context, indexes.history(clusterId, wanted.group), MOST_LOOKED_BACK)
    : [];
  const last = recent.flatMap(({ changes }) => changes).find((change) => isAbout(change, clusterId, wanted));
  const timer = last && lastTimerOn(await loadTracks(context, last.resource.id), bounds);
  return timer && timerForRaise(timer, await loadRequest(context, timer.request), context.clock.now());
}

/** An open card that asks for at least as much lends its key, so that the click leads to that card. */
async function keyOf(context: Context, clusterId: string, wanted: Wanted): Promise<string> {
  const { group, desired = 0, max = 0, limits } = wanted;
  const covers = (change: Change) =>
    isAbout(change, clusterId, wanted) &&
    !fieldsOf(onlyRaises(limits ?? { desired, max }, change.preview.after)).length;
  const open = await loadIndex(context, indexes.open(), MOST_OPEN_CARDS);
  const covering = open.find(({ raise, changes }) => raise && changes.some(covers));
  return covering?.raise?.key ?? `raise:${clusterId}:${group}:${limits ? assignments(limits) : `${desired}:${max}`}`;
}

export const onRaise: ButtonHandler = async (context, press) => {
  const wanted = valueSchema.parse(JSON.parse(press.value));
  const cluster = context.config.clusters.find(({ alias }) => alias === wanted.cluster);
  if (!cluster) return { kind: 'refused', refusal: UNCONFIGURED };
  const clusterId = clusterIdOf(cluster);
  const [key, timer] = await Promise.all([
    keyOf(context, clusterId, wanted),
    loadTimerForRaise(context, clusterId, wanted),
  ]);
  return proposeFromButton(context, press, {
    verb: 'scale',
    key,
    groups: [{ cluster, name: wanted.group, kind: wanted.limits && 'node-pool' }],
    fallbackReason: wanted.why,
    raise: { key, workloads: wanted.workloads },
    ...timer,
    ask: ({ sizes }) => ({ kind: 'asked', asked: askedByRaise(wanted, sizes) }),
  });
};
