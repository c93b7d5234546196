// What the bot remembers of a cluster from one look to the next.
import { z } from 'zod';
import { groupRefSchema } from '../node-group/group.ts';
import { messageSchema } from '../phrase.ts';

const phraseSchema = messageSchema.shape.text;

/** What an alert says of one group. */
const findingSchema = z.object({
  group: groupRefSchema,
  since: z.number(),
  trouble: z.enum(['short', 'at its max']),
  headline: phraseSchema,
  details: z.array(phraseSchema),
  raise: z
    .object({ cluster: z.string(), group: z.string(), label: z.string(), max: z.number(), why: z.string() })
    .optional(),
  endedAt: z.number().optional(),
  /** It ended, and a later alert in the same thread is open. */
  isBack: z.boolean().optional(),
});
export type AlertFinding = z.infer<typeof findingSchema>;

/** One message in the alerts channel. */
const alertSchema = z.object({
  number: z.number(),
  channel: z.string(),
  ts: z.string().optional(),
  /** The message that it is a reply to. */
  threadTs: z.string().optional(),
  findings: z.array(findingSchema),
  /** Slack shows it as it is here. */
  isShown: z.boolean(),
});
export type Alert = z.infer<typeof alertSchema>;

const onsetSchema = z.object({ short: z.number().optional(), atMax: z.number().optional() });
export type TroubleSince = z.infer<typeof onsetSchema>;

export const watchSchema = z.object({
  format: z.literal(1),
  /** Missing while it rests. */
  lookAt: z.number().optional(),
  /** The cluster's history when it came to rest. Another means that there is something new to watch. */
  restedOn: z.string().optional(),
  /** How many looks running AWS has throttled. */
  throttled: z.number(),
  lease: z.object({ token: z.string(), until: z.number() }).optional(),
  /** Of the last look: how many groups there were, and how many had each trouble as their worst. */
  census: z.object({ groups: z.number(), troubles: z.record(z.string(), z.number()) }).optional(),
  /** The requests whose bounds stand. A busy cluster's history may drop them. */
  requests: z.array(z.string()),
  /** The ARNs of their groups that no longer exist. */
  gone: z.array(z.string()),
  /** The bounds that differed at the last look. */
  differing: z.array(z.string()),
  /** By ASG: since when it has been seen in each trouble. */
  onsets: z.record(z.string(), onsetSchema),
  alerts: z.array(alertSchema),
  alertCount: z.number(),
  /** Set while Slack does not take an alert. */
  failing: z.object({ since: z.number(), retryAt: z.number() }).optional(),
});
export type Watch = z.infer<typeof watchSchema>;

export const NEW_WATCH: Watch = {
  format: 1,
  throttled: 0,
  requests: [],
  gone: [],
  differing: [],
  onsets: {},
  alerts: [],
  alertCount: 0,
};

export const isOngoing = ({ endedAt }: AlertFinding) => endedAt === undefined;
export const ongoingFindings = ({ alerts }: Watch) => alerts.flatMap(({ findings }) => findings.filter(isOngoing));
export const unsentAlerts = ({ alerts }: Watch) => alerts.filter(({ isShown }) => !isShown);
