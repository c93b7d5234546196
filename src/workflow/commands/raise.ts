// The Raise button, on an alert or a status.
import { z } from 'zod';
import { timerForRaise } from '../../core/buttons/raise.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import { indexes } from '../request/keys.ts';
import { loadIndex } from '../request/queries.ts';
import { HISTORY_LENGTH } from '../request/record.ts';
import { type ButtonHandler, proposeFromButton } from './buttons.ts';

/** Buttons already posted carry this as JSON, so it must always be readable. */
const valueSchema = z.object({ cluster: z.string(), group: z.string(), max: z.number(), why: z.string() });

export const onRaise: ButtonHandler = async (context, press) => {
  const { cluster: alias, group: name, max, why } = valueSchema.parse(JSON.parse(press.value));
  const cluster = context.config.clusters.find((one) => one.alias === alias);
  if (!cluster) return { kind: 'refused', refusal: UNCONFIGURED };
  const place = clusterIdOf(cluster);
  const recent = await loadIndex(context, indexes.history(place, name), HISTORY_LENGTH);
  return proposeFromButton(context, press, {
    verb: 'scale',
    key: `raise:${place}:${name}`,
    groups: [{ cluster, name }],
    fallbackReason: why,
    ...timerForRaise(recent, name, place, context.clock.now()),
    // An old button must not lower a max that has since gone higher.
    ask: ({ sizes }) => ({ kind: 'asked', asked: sizes.max < max ? { max } : {} }),
  });
};
