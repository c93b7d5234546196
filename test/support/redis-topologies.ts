// Replicated Redis, from real servers. The bot logs in as a user of its own, and the tests as the default one.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { freePort } from './processes.ts';
import { startRedis } from './redis.ts';
import { until } from './wait.ts';

const LOGIN = 'bot:p%40ss-word-42';
// The bot's Redis user gets only the commands that docs/install.md grants.
const COMMANDS = readFileSync('docs/install.md', 'utf8').match(/(?<=[ `])\+[a-z|]+/g);
const NODE = ['--repl-diskless-sync-delay', 0, '--user', 'bot', 'on', '>p@ss-word-42', '~*', ...COMMANDS];

const says = (redis, command, words) =>
  until(`${command} to say ${words}`, async () => String(await redis.call(...command.split(' '))).includes(words));

async function replicated(primary, replica) {
  const [, offset] = /master_repl_offset:(\d+)/.exec(await primary.call('INFO'));
  await until(
    'the replica',
    async () => Number(/slave_repl_offset:(\d+)/.exec(await replica.call('INFO'))[1]) >= offset,
  );
}

function topology(url, primary, replica, others) {
  return {
    url,
    primary,
    replica,
    /** Kills the primary, once its replica has what it wrote. */
    async failOver() {
      await replicated(primary, replica);
      await primary.kill();
    },
    /** Once the replica has caught up, cuts it off from the primary. Both go on running. */
    async cutOffReplica() {
      await replicated(primary, replica);
      await replica.call('CONFIG', 'SET', 'masteruser', 'nobody', 'masterauth', 'wrong');
      await primary.call('CLIENT', 'KILL', 'TYPE', 'replica');
    },
    reconnectReplica: () => replica.call('CONFIG', 'SET', 'masteruser', '', 'masterauth', ''),
    /** Kills the primary, whatever its replica lacks, and waits until that replica is the primary. */
    async losePrimary() {
      await primary.kill();
      await says(replica, 'ROLE', 'master');
    },
    remove: () => Promise.all([primary, replica, ...others].map((server) => server.remove())),
  };
}

async function startPair() {
  const primary = await startRedis(NODE);
  const replica = await startRedis([...NODE, '--replicaof', '127.0.0.1', primary.port]);
  await says(replica, 'INFO', 'master_link_status:up');
  await says(primary, 'INFO', 'state=online');
  return { primary, replica };
}

/** A primary and a replica behind one address, which moves to the replica in a failover, as a hosted service's does. */
export async function startWithReplica() {
  const { primary, replica } = await startPair();
  let { port } = primary;
  const address = createServer({ noDelay: true }, (client) =>
    pipeline(client, connect({ port, host: '127.0.0.1', noDelay: true }), client, () => {}),
  );
  await once(address.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    ...topology(`redis://${LOGIN}@127.0.0.1:${address.address().port}`, primary, replica, []),
    async losePrimary() {
      await primary.kill();
      await replica.call('REPLICAOF', 'NO', 'ONE');
      port = replica.port;
    },
  };
}

export async function startSentinel() {
  const { primary, replica } = await startPair();
  const sentinelConfig = [
    `sentinel monitor main 127.0.0.1 ${primary.port} 1`,
    'sentinel down-after-milliseconds main 2000',
    'user watcher on >sentinel-word &* +@all',
  ];
  const sentinel = await startRedis([], { sentinelConfig });
  await says(sentinel, 'SENTINEL REPLICAS main', 'master-link-status,ok');
  const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${sentinel.port}`;
  const url = `redis+sentinel://${LOGIN}@${hosts}/main?sentinelUsername=watcher&sentinelPassword=sentinel-word`;
  return topology(url, primary, replica, [sentinel]);
}

const startNode = async (settings) =>
  startRedis([...NODE, '--cluster-enabled', 'yes', '--cluster-port', await freePort(), ...settings]);

/** Three primaries, since a failover takes a majority. The one that holds `prefix` has a replica. */
export async function startCluster(prefix) {
  const nodes = [];
  while (nodes.length < 4) nodes.push(await startNode(['--cluster-node-timeout', 2000]));
  const [primary, second, third, replica] = nodes;
  const slot = await primary.call('CLUSTER', 'KEYSLOT', prefix);
  const [a, b] = slot > 1 ? [0, 1] : [16382, 16383];
  await primary.call('CLUSTER', 'ADDSLOTSRANGE', ...(slot > 1 ? [2, 16383] : [0, 16381]));
  await second.call('CLUSTER', 'ADDSLOTS', a);
  await third.call('CLUSTER', 'ADDSLOTS', b);
  for (const node of nodes) {
    const [, busPort] = /@(\d+)/.exec((await node.call('CLUSTER', 'NODES')).match(/.*myself.*/)[0]);
    for (const other of nodes) if (other !== node) await other.call('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
  }
  for (const node of nodes) await says(node, 'CLUSTER INFO', 'cluster_state:ok');
  await replica.call('CLUSTER', 'REPLICATE', await primary.call('CLUSTER', 'MYID'));
  await says(replica, 'INFO', 'master_link_status:up');
  for (const node of nodes) await says(node, 'CLUSTER NODES', 'slave');
  return topology(`redis+cluster://${LOGIN}@127.0.0.1:${second.port}`, primary, replica, [second, third]);
}

function certificate() {
  const dir = mkdtempSync(join(tmpdir(), 'nodegroup-tls-'));
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(dir, name));
  const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject];
  execFileSync('openssl', args, { stdio: 'ignore' });
  const files = ['--tls-cert-file', cert, '--tls-key-file', key, '--tls-ca-cert-file', cert];
  const settings = (port) => ['--tls-port', port, ...files, '--tls-auth-clients', 'no'];
  return { cert, settings, remove: () => rmSync(dir, { recursive: true }) };
}

/** Starts one server that both a Sentinel URL and a Cluster URL reach, through TLS ports only. */
export async function startOverTls() {
  const tls = certificate();
  const [port, sentinelPort] = [await freePort(), await freePort()];
  const node = await startNode([...tls.settings(port), '--tls-cluster', 'yes', '--cluster-announce-ip', '127.0.0.1']);
  await node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  const sentinelConfig = [`sentinel monitor main 127.0.0.1 ${port} 1`];
  const sentinel = await startRedis([...tls.settings(sentinelPort), '--tls-replication', 'yes'], { sentinelConfig });
  await says(node, 'CLUSTER INFO', 'cluster_state:ok');
  return {
    cert: tls.cert,
    urls: [`rediss+cluster://${LOGIN}@127.0.0.1:${port}`, `rediss+sentinel://${LOGIN}@127.0.0.1:${sentinelPort}/main`],
    remove: () => Promise.all([node.remove(), sentinel.remove()]).then(tls.remove),
  };
}
