// The Raise button, on an alert or a status.

import { z } from 'zod';
import { lastTimerOnMax, timerForRaise } from '../../core/buttons/raise.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { loadIndex, loadRequest } from '../records/queries.ts';
import { loadTracks } from '../timelines/load.ts';
import { type ButtonHandler, proposeFromButton } from './buttons.ts';

/** Buttons already posted carry this as JSON, so it must always be readable. */
const valueSchema = z.object({ cluster: z.string(), group: z.string(), max: z.number(), why: z.string() });

/** The button names the group, and the group's last change gives the id of its timeline. */
async function loadTimerForRaise(context: Context, clusterId: string, name: string) {
  const [last] = await loadIndex(context, indexes.history(clusterId, name), 1);
  const resource = last?.changes.find(
    (change) => change.clusterId === clusterId && change.resource.name === name,
  )?.resource;
  const timer = resource && lastTimerOnMax(await loadTracks(context, resource.id));
  return timer && timerForRaise(timer, await loadRequest(context, timer.request), context.clock.now());
}

export const onRaise: ButtonHandler = async (context, press) => {
  const { cluster: alias, group: name, max, why } = valueSchema.parse(JSON.parse(press.value));
  const cluster = context.config.clusters.find((one) => one.alias === alias);
  if (!cluster) return { kind: 'refused', refusal: UNCONFIGURED };
  const clusterId = clusterIdOf(cluster);
  return proposeFromButton(context, press, {
    verb: 'scale',
    key: `raise:${clusterId}:${name}`,
    groups: [{ cluster, name }],
    fallbackReason: why,
    ...(await loadTimerForRaise(context, clusterId, name)),
    // An old button must not lower a max that has since gone higher.
    ask: ({ sizes }) => ({ kind: 'asked', asked: sizes.max < max ? { max } : {} }),
  });
};
