// The ConfigMap in which cluster-autoscaler publishes its status: YAML from 1.30, and prose before.
import { parse } from 'yaml';
import { z } from 'zod';
import type { AutoscalerStatus } from '../../core/kubernetes/objects.ts';
import { clip } from '../../core/phrase.ts';

const statusSchema = z.object({
  time: z.string().default(''),
  nodeGroups: z.array(
    z.object({
      name: z.string(),
      health: z.object({ minSize: z.number(), maxSize: z.number() }).partial().nullish(),
      scaleUp: z
        .object({
          status: z.string(),
          backoffInfo: z.object({ errorCode: z.string(), errorMessage: z.string() }).partial().nullable(),
        })
        .partial()
        .nullish(),
    }),
  ),
});

/** Go writes `2026-12-01 09:30:00.123456789 +0000 UTC`. */
const timeOf = (text: string) => Date.parse(text.replace(/^(\S+) (\S+) ([+-]\d\d)(\d\d).*/, '$1T$2$3:$4')) || undefined;

function statusIn(text: string): AutoscalerStatus | undefined {
  try {
    const { time, nodeGroups } = statusSchema.parse(parse(text, { logLevel: 'error' }));
    const groups = nodeGroups.map(({ name, health, scaleUp }) => {
      const why = [scaleUp?.backoffInfo?.errorCode, scaleUp?.backoffInfo?.errorMessage].filter(Boolean).join(': ');
      const backOff = scaleUp?.status === 'Backoff' ? clip(why || 'no reason given', 300) : undefined;
      return { asgName: name, min: health?.minSize, max: health?.maxSize, backOff };
    });
    return { at: timeOf(time), groups };
  } catch {
    return undefined;
  }
}

export const autoscalerSchema = z
  .object({ kind: z.literal('ConfigMap'), data: z.object({ status: z.string().default('') }).prefault({}) })
  .transform(({ data }) => statusIn(data.status));
