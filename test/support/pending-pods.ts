// Pending pods for tests, up to more than the sandbox's scheduler, or a real one on a small machine, could hold.

import { gzipSync } from 'node:zlib';
import { podSetCollector } from '../../src/core/kubernetes/pending.ts';
import { podManifest } from '../../src/sandbox/kubernetes/manifests.ts';
import { podTemplate } from '../../src/sandbox/kubernetes/specs.ts';

const PAGE = 250;
const WORKLOADS = 50;

/** The Pending pods among `pods`, as the adapter gives them. */
export function pendingIn(pods) {
  const collector = podSetCollector();
  collector.add(pods);
  return { sets: collector.sets(), isCut: false };
}

/**
 * Answers each listing of Pending pods with `count` pods of 50 workloads, each padded by `bytes`. One page is made
 * once and served again and again, so that the server costs next to nothing.
 */
export function servePendingPods(traffic, count, bytes) {
  const items = Array.from({ length: PAGE }, (_, index) =>
    podManifest({
      ...podTemplate(`app${index % WORKLOADS}`, { cpu: 500 }),
      uid: `uid-${index}`,
      name: `app-${index}`,
      controller: { uid: 'owner', kind: 'Job', name: `app${index % WORKLOADS}` },
      unschedulable: '0/2 nodes are available: 2 Insufficient cpu.',
      env: { SETTINGS: 'x'.repeat(bytes) },
      spec: {},
    }),
  );
  // A gzip stream may have several members, so only the page's first bytes are compressed for each call.
  const rest = gzipSync(`"items":${JSON.stringify(items)}}`);
  function answer(proceed, { url: { searchParams } }) {
    if (!searchParams.get('fieldSelector')?.includes('Pending')) return proceed();
    const served = Number(searchParams.get('continue')) + PAGE;
    const metadata = JSON.stringify({ continue: served < count ? String(served) : undefined });
    const body = Buffer.concat([gzipSync(`{"kind":"PodList","metadata":${metadata},`), rest]);
    return { status: 200, headers: { 'content-encoding': 'gzip' }, body };
  }
  traffic.intercept('list pods', answer, Infinity);
}
