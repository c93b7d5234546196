// The freezes and the watches as releases 0.1 and 0.2 stored them. Each schema gives the current format.
import { z } from 'zod';
import { freezeListSchema, freezeSchema } from '../freeze/freeze.ts';
import { alertSchema, findingSchema, watchSchema } from '../watch/watch.ts';
import { oldGroupRef, oldLease } from './old-formats.ts';

const oldFreeze = freezeSchema
  .omit({ clusterId: true })
  .extend({ place: z.string() })
  .transform(({ place, ...rest }) => ({ ...rest, clusterId: place }));

export const oldFreezeListSchema = freezeListSchema.extend({ freezes: z.array(oldFreeze) });

const oldAlert = alertSchema.extend({ findings: z.array(findingSchema.extend({ group: oldGroupRef })) });

export const oldWatchSchema = watchSchema
  .pick({ throttled: true, gone: true, differing: true, onsets: true, alertCount: true })
  .extend({
    lookAt: z.number().optional(),
    census: watchSchema.shape.counts,
    alerts: z.array(oldAlert),
    lease: oldLease.optional(),
    /** The requests whose bounds were being watched. A busy cluster's history may have dropped them. */
    requests: z.array(z.string()),
  })
  .transform(({ lookAt, census, lease, requests, ...rest }) => ({
    watch: { ...rest, pollAt: lookAt, counts: census },
    lease,
    requests,
  }));
