// The config file's shape. Each `error` completes a sentence that begins with the key's name.

import { z } from 'zod';
import { notUnderDefaults, sleepBlock } from './sleep.ts';
import { channel, count, duration, flag, GLOB_ERROR, glob, list, mapping, people, text } from './values.ts';

const owner = text(/^\S.{0,99}$/, 'must be a name of 100 characters at most, such as terraform');

const override = mapping(
  {
    maxGroupSize: count(1).optional().describe("Replaces the cluster's maxGroupSize."),
    owner: owner.optional().describe("Replaces the cluster's owner."),
  },
  'maxGroupSize: 8',
);

const policy = {
  approvers: people(0).optional().describe('Slack user or user-group IDs of those who may approve, reject and freeze.'),
  requesters: people().optional().describe('Who may ask for a change. Default: any full member of the workspace.'),
  channels: list(channel, 'C0DDDDDDD').optional().describe('Channel IDs where changes may be asked for. Default: any.'),
  approvals: count(0)
    .optional()
    .describe('How many distinct approvers a change needs. With 0 the requester confirms. Default: 1.'),
  removalApprovals: count(0).optional().describe('How many it needs when nodes would be removed. Default: approvals.'),
  maxGroupSize: count(1).optional().describe('No size of a group is raised above this.'),
  protect: list(glob, 'system-*', 0)
    .optional()
    .describe('Groups of which no size is lowered: full or short names, with * for any text.'),
  expiresAfter: duration.optional().describe('How long a card stays open, such as 30m or 1h30m. Default: 30m.'),
  emergency: mapping(
    {
      responders: people().describe('Who may approve a small increase alone, their own too.'),
      maxIncrease: count(1).describe('The most that they may raise each size of a group by, within any hour.'),
    },
    'responders: [S0EEEEEEE], maxIncrease: 10',
  )
    .optional()
    .describe('The emergency path. Default: none.'),
  readOnly: flag.optional().describe('Allows status and history, and no change.'),
  requireReason: flag.optional().describe('Refuses a change that gives no reason. Default: false.'),
  remindAfter: duration.optional().describe('How long a card waits before its approvers are reminded. Default: 5m.'),
  kubernetes: z
    .enum(['off', 'read', 'drain'], { error: 'must be off, read or drain' })
    .optional()
    .describe('Whether the bot reads Nodes and Pods, and whether it also drains nodes. Default: off.'),
  nodePools: flag
    .optional()
    .describe("Whether the bot may change the limits of Karpenter's NodePools. Needs kubernetes. Default: false."),
  drainTimeout: duration.optional().describe('How long a drain may spend on one node. Default: 10m.'),
  alerts: mapping(
    {
      channel: channel.describe('The ID of the channel that gets them.'),
      after: duration.optional().describe('How long a trouble lasts before its alert. Default: 5m.'),
      ignore: list(glob, 'batch-*', 0).optional().describe('Groups that get no alert.'),
      mention: people(0).optional().describe('The people and user groups that each new alert pings.'),
    },
    'channel: C0DDDDDDD',
  )
    .optional()
    .describe(
      'Alerts for groups that are short or at max, nodes that are not Ready, and pods that wait. Default: none.',
    ),
  watch: flag.optional().describe('With false the bot never looks at the cluster unasked, and sends no alerts.'),
  owner: owner.optional().describe('What else sets the bounds and may put them back, such as terraform.'),
  groups: z
    .record(glob, override, {
      error: (issue) =>
        issue.code === 'invalid_key' ? GLOB_ERROR : 'must hold names or globs, such as { gpu-*: { maxGroupSize: 8 } }',
    })
    .optional()
    .describe('Settings for some groups. For each key, the first pattern that matches and sets it wins.'),
};

const inheritable = {
  region: text(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'must be an AWS region, such as eu-west-1')
    .optional()
    .describe("The cluster's AWS region. Required, on the cluster or under defaults."),
  roleArn: text(/^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/, 'must look like arn:aws:iam::111111111111:role/nodegroup-bot')
    .optional()
    .describe("A role to assume for the cluster. Default: the bot's own identity."),
  externalId: text(/^[\w+=,.@:/-]{2,1224}$/, 'must be 2 to 1,224 letters, digits and + = , . @ : / _ -')
    .optional()
    .describe('The external ID that the trust policy of roleArn asks for.'),
  preflight: flag.optional().describe('Whether cards show cost, vCPU quota, subnets and the last day. Default: true.'),
  ...policy,
};

const NAME = /^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$/;
const NAME_ERROR = 'must be letters, digits, - and _';

const cluster = mapping(
  {
    name: text(NAME, NAME_ERROR).optional().describe("The cluster's EKS name, where it differs from what people type."),
    accountId: text(/^\d{12}$/, 'must be 12 digits')
      .optional()
      .describe('A group in any other account is refused.'),
    ...inheritable,
    sleep: sleepBlock
      .optional()
      .describe('The hours outside which the cluster has no nodes. Default: it never sleeps.'),
  },
  'region: eu-west-1',
);

const CLUSTERS_ERROR = 'must name at least one cluster, such as prod: { region: eu-west-1 }';

export const fileSchema = mapping(
  {
    command: text(/^\/[a-z0-9_-]{1,31}$/, 'must be a slash command, such as /nodegroup')
      .optional()
      .describe('The slash command, as in the Slack manifest. Default: /nodegroup.'),
    defaults: mapping({ ...inheritable, sleep: notUnderDefaults.optional() }, 'approvers: [U0AAAAAAA]')
      .nullish()
      .describe("Settings for every cluster. A cluster's own key replaces it."),
    clusters: z
      .record(z.string().regex(/^[0-9A-Za-z][\w.-]{0,74}$/), cluster.nullable(), {
        error: (issue) => (issue.code === 'invalid_key' ? `${NAME_ERROR}, 75 at most` : CLUSTERS_ERROR),
      })
      .refine((clusters) => Object.keys(clusters).length > 0, CLUSTERS_ERROR)
      .describe('The clusters, by the name that people type.'),
  },
  'clusters: …',
).meta({ title: 'nodegroup-bot config' });

export type ConfigFile = z.infer<typeof fileSchema>;

export const jsonSchema = () => z.toJSONSchema(fileSchema, { io: 'input', target: 'draft-7' });
