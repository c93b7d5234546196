// What the bot remembers of a cluster from one poll to the next.

import { z } from 'zod';
import { raiseSchema } from '../buttons/raise.ts';
import { replacementSchema } from '../buttons/replace.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { answersTo } from '../names.ts';
import type { GroupEntry } from '../node-group/group.ts';
import { messageSchema } from '../phrase.ts';
import { resourceRefSchema } from '../resource/resource.ts';

const phraseSchema = messageSchema.shape.text;

/** What an alert says of one group or pool. */
export const findingSchema = z.object({
  group: resourceRefSchema,
  since: z.number(),
  trouble: z.enum(['short', 'not Ready', 'pods waiting', 'at its max', 'at its limit']),
  headline: phraseSchema,
  details: z.array(phraseSchema),
  raise: raiseSchema.optional(),
  replace: replacementSchema.optional(),
  /** The ids of the instances that the finding calls not Ready, and the workloads whose pods it follows. */
  instances: z.array(z.string()).optional(),
  workloads: z.array(z.string()).optional(),
  /** The last poll could not read Kubernetes, so what the finding says of nodes and pods may be out of date. */
  isKubernetesUnread: z.boolean().optional(),
  endedAt: z.number().optional(),
  /** This finding ended, but a later alert in the same thread is open. */
  isBack: z.boolean().optional(),
});
export type AlertFinding = z.infer<typeof findingSchema>;

/** Parsing puts the keys in the schema's order, so a new finding compares equal to one that was read from the store. */
const canonical = (findings: AlertFinding[]) => JSON.stringify(findings.map((one) => findingSchema.parse(one)));

export const sameFindings = (a: AlertFinding[], b: AlertFinding[]) => canonical(a) === canonical(b);

/** One message in the alerts channel. */
export const alertSchema = z.object({
  number: z.number(),
  channel: z.string(),
  ts: z.string().optional(),
  /** The message to which this alert is a reply. */
  threadTs: z.string().optional(),
  /** The people and user groups that the alert pings. */
  mention: z.array(z.string()).optional(),
  findings: z.array(findingSchema),
  /** The message in Slack is up to date with this record. */
  isShown: z.boolean(),
  /** Set while Slack fails to accept this alert. */
  failing: z.object({ since: z.number(), retryAt: z.number() }).optional(),
});
export type Alert = z.infer<typeof alertSchema>;

const troubleSinceSchema = z.object({
  short: z.number().optional(),
  /** What desired was when the shortage began. */
  shortOf: z.number().optional(),
  atMax: z.number().optional(),
  /** By instance id. */
  notReady: z.record(z.string(), z.number()).optional(),
  /** Since when one and the same pod has waited with no node on its way. */
  pods: z.number().optional(),
});
export type TroubleSince = z.infer<typeof troubleSinceSchema>;

export const watchSchema = z.object({
  /** Missing while the watch is paused. */
  pollAt: z.number().optional(),
  /** The time of the bot's last change in the cluster, when the watch paused. A later change wakes it. */
  pausedAfter: z.number().optional(),
  /** How many polls in a row AWS has throttled. */
  throttled: z.number(),
  /** From the last poll: how many groups there were, and how many had each trouble as their worst. */
  counts: z.object({ groups: z.number(), troubles: z.record(z.string(), z.number()) }).optional(),
  /** The ids of the resources with watched bounds that no longer exist. */
  gone: z.array(z.string()),
  /** The watched bounds that differed from their expected values at the last poll. */
  differing: z.array(z.string()),
  /** When each trouble was first seen, by ASG name or by a pool's id. */
  onsets: z.record(z.string(), troubleSinceSchema),
  alerts: z.array(alertSchema),
  alertCount: z.number(),
});
export type Watch = z.infer<typeof watchSchema>;

export const NEW_WATCH: Watch = {
  throttled: 0,
  gone: [],
  differing: [],
  onsets: {},
  alerts: [],
  alertCount: 0,
};

export const isOngoing = ({ endedAt }: AlertFinding) => endedAt === undefined;
export const ongoingFindings = ({ alerts }: Watch) => alerts.flatMap(({ findings }) => findings.filter(isOngoing));

export const isAlertable = ({ policy: { alerts } }: Cluster, group: Pick<GroupEntry, 'name' | 'shortNames'>) =>
  alerts !== undefined && !alerts.ignore.some((glob) => answersTo(group, glob));
