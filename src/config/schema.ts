// The config file's shape. Each `error` completes a sentence that begins with the key's name.
import { z } from 'zod';
import { parseDuration } from '../core/duration.ts';

const text = (pattern: RegExp, error: string) => z.string({ error }).regex(pattern, { error });
const count = (least: number) => {
  const error = `must be a whole number, ${least} or more, without quotes`;
  return z.int({ error }).min(least, { error });
};
const list = <T extends z.ZodType>(item: T, example: string, least = 1) =>
  z
    .array(item, { error: `must be a list, such as [${example}]` })
    .min(least, { error: 'is empty: fill it, or remove the key' });
const mapping = <T extends z.ZodRawShape>(shape: T, example: string) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : `must hold keys, such as { ${example} }`,
  });

const person = text(
  /^[UWS][A-Z0-9]{5,}$/,
  'must be a Slack user ID (U…) or user-group ID (S…), not a name: choose "Copy member ID" in the profile',
);
const channel = text(
  /^[CG][A-Z0-9]{5,}$/,
  "must be a Slack channel ID (C…), not a name: it is at the bottom of the channel's details",
);
const people = (least?: number) => list(person, 'U0AAAAAAA, S0BBBBBBB', least);

const duration = z.string({ error: 'must be a number with a unit, such as 30m' }).transform((typed, context) => {
  const parsed = parseDuration(typed);
  if ('ms' in parsed) return parsed.ms;
  context.addIssue(parsed.problem);
  return z.NEVER;
});

const policy = {
  approvers: people(0).optional().describe('Slack user or user-group IDs of those who may approve, reject and freeze.'),
  requesters: people().optional().describe('Who may ask for a change. Default: any full member of the workspace.'),
  channels: list(channel, 'C0DDDDDDD').optional().describe('Channel IDs where changes may be asked for. Default: any.'),
  approvals: count(0)
    .optional()
    .describe('How many distinct approvers a change needs. With 0 the requester confirms. Default: 1.'),
  removalApprovals: count(0).optional().describe('How many it needs when nodes would be removed. Default: approvals.'),
  maxGroupSize: count(1).optional().describe('No size of a group is raised above this.'),
  protect: list(
    text(/^[^,]*[^,\s][^,]*$/, 'must be one group name or glob, with no comma, in quotes if it begins with *'),
    'system-*',
    0,
  )
    .optional()
    .describe('Groups of which no size is lowered: full or short names, with * for any text.'),
  expiresAfter: duration.optional().describe('How long a card stays open, such as 30m or 1h30m. Default: 30m.'),
  emergency: mapping(
    {
      responders: people().describe('Who may approve a small increase alone, their own too.'),
      maxIncrease: count(1).describe('The most that they may raise any size by.'),
    },
    'responders: [S0EEEEEEE], maxIncrease: 10',
  )
    .optional()
    .describe('The emergency path. Default: none.'),
  readOnly: z
    .boolean({ error: 'must be true or false' })
    .optional()
    .describe('Allows status and history, and no change.'),
};

const NAME = /^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$/;
const NAME_ERROR = 'must be letters, digits, - and _';

const cluster = mapping(
  {
    name: text(NAME, NAME_ERROR).optional().describe("The cluster's EKS name, where it differs from what people type."),
    region: text(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'must be an AWS region, such as eu-west-1').describe(
      "The cluster's AWS region.",
    ),
    roleArn: text(
      /^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/,
      'must look like arn:aws:iam::111111111111:role/nodegroup-bot',
    )
      .optional()
      .describe("A role to assume for this cluster. Default: the bot's own identity."),
    accountId: text(/^\d{12}$/, 'must be 12 digits')
      .optional()
      .describe('A group in any other account is refused.'),
    ...policy,
  },
  'region: eu-west-1',
);

const CLUSTERS_ERROR = 'must name at least one cluster, such as prod: { region: eu-west-1 }';

export const fileSchema = mapping(
  {
    command: text(/^\/[a-z0-9_-]{1,31}$/, 'must be a slash command, such as /nodegroup')
      .optional()
      .describe('The slash command, as in the Slack manifest. Default: /nodegroup.'),
    defaults: mapping(policy, 'approvers: [U0AAAAAAA]')
      .nullish()
      .describe("Policy for every cluster. A cluster's own key replaces it."),
    clusters: z
      .record(z.string().regex(/^[0-9A-Za-z][\w.-]{0,74}$/), cluster, {
        error: (issue) => (issue.code === 'invalid_key' ? `${NAME_ERROR}, 75 at most` : CLUSTERS_ERROR),
      })
      .refine((clusters) => Object.keys(clusters).length > 0, CLUSTERS_ERROR)
      .describe('The clusters, by the name that people type.'),
  },
  'clusters: …',
).meta({ title: 'nodegroup-bot config' });

export type ConfigFile = z.infer<typeof fileSchema>;

export const jsonSchema = () => z.toJSONSchema(fileSchema, { io: 'input', target: 'draft-7' });
