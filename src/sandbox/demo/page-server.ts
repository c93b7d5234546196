// Serves the demo's page, and lets it see and act on the sandbox.
import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { z } from 'zod';
import { SandboxNodegroup } from '../aws/nodegroup.ts';
import { json, type Reply, serveOnLoopback } from '../loopback.ts';
import type { Deed, Snapshot } from '../page/protocol.ts';
import type { Hands } from '../slack/hands.ts';
import { HAPPENINGS, type Shop } from './shop.ts';
import { CHANNEL, EXAMPLES, type World } from './world.ts';

const PAGE = new URL('../page/', import.meta.url);
const TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

const values = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
const deedSchema: z.ZodType<Deed> = z.discriminatedUnion('act', [
  z.object({ act: z.literal('type'), text: z.string() }),
  z.object({ act: z.literal('click'), ts: z.string(), actionId: z.string(), value: z.string().optional() }),
  z.object({ act: z.literal('pick'), blockId: z.string(), values }),
  z.object({ act: z.literal('submit'), values }),
  z.object({ act: z.literal('dismiss') }),
  z.object({ act: z.literal('home') }),
  z.object({ act: z.literal('nudge'), arn: z.string(), by: z.int() }),
  z.object({ act: z.literal('happen'), id: z.string() }),
]);
const orderSchema = z.object({ user: z.string(), deed: deedSchema });

function snapshot({ workspace, cloud }: World): Snapshot {
  const groups = cloud.clusters.flatMap(({ name: cluster, groups }) =>
    groups.map((group) => {
      const { arn, name, live, instances, traits } = group;
      const isManaged = group instanceof SandboxNodegroup;
      const facts = `${isManaged ? 'managed' : 'self-managed'} · ${traits.instanceType}`;
      return { arn, cluster, name, facts, ...live, instances, isUpdating: isManaged && group.status === 'UPDATING' };
    }),
  );
  const { people, names, messages, modals, homes } = workspace;
  return {
    channel: CHANNEL,
    people: [...people.keys()],
    names,
    examples: EXAMPLES,
    happenings: HAPPENINGS,
    messages,
    modals: Object.fromEntries(modals),
    homes: Object.fromEntries(homes),
    groups,
  };
}

function perform({ workspace, cloud }: World, hands: Hands, user: string, deed: Deed, shop?: Shop) {
  switch (deed.act) {
    case 'type':
      return hands.type(user, CHANNEL, deed.text.replace(/^\s*\/nodegroup\b/, ''));
    case 'click': {
      const message = workspace.messages.find(({ ts }) => ts === deed.ts);
      return message && hands.click(user, message, deed.actionId, deed.value);
    }
    case 'pick':
      return workspace.modals.has(user) && hands.pick(user, deed.blockId, deed.values);
    case 'submit':
      return workspace.modals.has(user) && hands.submit(user, deed.values);
    case 'dismiss':
      return workspace.modals.delete(user);
    case 'home':
      return hands.openHome(user);
    case 'happen': {
      const known = HAPPENINGS.find(({ id }) => id === deed.id);
      return known && shop?.happenings[known.id]();
    }
    case 'nudge': {
      const group = cloud.clusters.flatMap(({ groups }) => groups).find(({ arn }) => arn === deed.arn);
      return group?.autoscaleTo(group.live.desired + deed.by);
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

export function servePage(world: World, hands: Hands, port: number, shop?: Shop) {
  const files = readPage();
  return serveOnLoopback(async ({ method, url: { pathname }, headers, body }) => {
    if (pathname === '/snapshot') return json(snapshot(world));
    if (method !== 'POST' || pathname !== '/deed') return files.get(pathname) ?? { status: 404, body: 'not found' };
    // Another site's page cannot send this content type without asking first.
    if (headers['content-type'] !== 'application/json') return { status: 415, body: 'send JSON' };
    const { user, deed } = orderSchema.parse(JSON.parse(body));
    await perform(world, hands, user, deed, shop);
    return json({});
  }, port);
}
