// Serves the demo's page, and lets it see and act on the sandbox.

import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { z } from 'zod';
import { json, type Reply, serveOnLoopback } from '../loopback.ts';
import type { PageAction } from '../page/protocol.ts';
import type { SlackUserActions } from '../slack/user-actions.ts';
import { EXTERNAL_EVENTS, type ShopCluster } from './shop.ts';
import { snapshotOf } from './snapshot.ts';
import { CHANNEL, type World } from './world.ts';

const PAGE = new URL('../page/', import.meta.url);
const TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

const values = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
const pageActionSchema: z.ZodType<PageAction> = z.discriminatedUnion('act', [
  z.object({ act: z.literal('type'), text: z.string() }),
  z.object({ act: z.literal('click'), ts: z.string(), actionId: z.string(), value: z.string().optional() }),
  z.object({ act: z.literal('pick'), blockId: z.string(), values }),
  z.object({ act: z.literal('submit'), values }),
  z.object({ act: z.literal('dismiss') }),
  z.object({ act: z.literal('home') }),
  z.object({ act: z.literal('nudge'), arn: z.string(), by: z.int() }),
  z.object({ act: z.literal('trigger'), id: z.string() }),
]);
const requestSchema = z.object({ user: z.string(), timeZone: z.string().optional(), pageAction: pageActionSchema });

function perform(
  { workspace, cloud }: World,
  slackUser: SlackUserActions,
  user: string,
  pageAction: PageAction,
  shop?: ShopCluster,
) {
  switch (pageAction.act) {
    case 'type':
      return slackUser.type(user, CHANNEL, pageAction.text.replace(/^\s*\/nodegroup\b/, ''));
    case 'click': {
      const message = workspace.messages.find(({ ts }) => ts === pageAction.ts);
      return message && slackUser.click(user, message, pageAction.actionId, pageAction.value);
    }
    case 'pick':
      return workspace.modals.has(user) && slackUser.pick(user, pageAction.blockId, pageAction.values);
    case 'submit':
      return workspace.modals.has(user) && slackUser.submit(user, pageAction.values);
    case 'dismiss':
      return workspace.modals.delete(user);
    case 'home':
      return slackUser.openHome(user);
    case 'trigger': {
      const known = EXTERNAL_EVENTS.find(({ id }) => id === pageAction.id);
      return known && shop?.externalEvents[known.id]();
    }
    case 'nudge': {
      const group = cloud.clusters.flatMap(({ groups }) => groups).find(({ arn }) => arn === pageAction.arn);
      return group?.autoscaleTo(group.live.desired + pageAction.by);
    }
  }
}

function readPage(): Map<string, Reply> {
  const files = new Map<string, Reply>();
  for (const name of readdirSync(PAGE)) {
    const headers = {
      'content-type': `${TYPES[extname(name)]}; charset=utf-8`,
      'content-security-policy': "default-src 'self'",
    };
    files.set(name === 'index.html' ? '/' : `/${name}`, {
      status: 200,
      headers,
      body: readFileSync(new URL(name, PAGE), 'utf8'),
    });
  }
  return files;
}

export function servePage(world: World, slackUser: SlackUserActions, port: number, shop?: ShopCluster) {
  const files = readPage();
  return serveOnLoopback(async ({ method, url: { pathname }, headers, body }) => {
    if (pathname === '/snapshot') return json(snapshotOf(world, shop));
    if (method !== 'POST' || pathname !== '/page-action')
      return files.get(pathname) ?? { status: 404, body: 'not found' };
    // Another site's page cannot send this content type without a CORS preflight.
    if (headers['content-type'] !== 'application/json') return { status: 415, body: 'send JSON' };
    const { user, timeZone, pageAction } = requestSchema.parse(JSON.parse(body));
    // Slack, too, takes a person's time zone from the device that they use.
    for (const person of world.workspace.people.values()) person.zone = timeZone ?? person.zone;
    await perform(world, slackUser, user, pageAction, shop);
    return json({});
  }, port);
}
