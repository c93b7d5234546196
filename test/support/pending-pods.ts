// Pending pods for tests, up to more than the sandbox's scheduler, or a real one on a small machine, could hold.

import { gzipSync } from 'node:zlib';
import { podSetCollector } from '../../src/core/kubernetes/pending.ts';
import { podManifest } from '../../src/sandbox/kubernetes/manifests.ts';
import { podTemplate } from '../../src/sandbox/kubernetes/specs.ts';

const PAGE = 250;

/** The Pending pods among `pods`, as the adapter gives them. */
export function pendingIn(pods) {
  const collector = podSetCollector();
  collector.add(pods);
  return { sets: collector.sets(), isCut: false };
}

/** The end of a page's JSON, compressed. `jobOf` names the Job of the page's nth pod. */
function itemsOfPage(jobOf, bytes) {
  const items = Array.from({ length: PAGE }, (_, index) =>
    podManifest({
      ...podTemplate(jobOf(index), { cpu: 500 }),
      uid: `uid-${index}`,
      name: `${jobOf(index)}-${index}`,
      controller: { uid: 'owner', kind: 'Job', name: jobOf(index) },
      unschedulable: '0/2 nodes are available: 2 Insufficient cpu.',
      env: { SETTINGS: 'x'.repeat(bytes) },
      spec: {},
    }),
  );
  return gzipSync(`"items":${JSON.stringify(items)}}`);
}

/**
 * Answers each listing of Pending pods with `count` pods of `jobs` Jobs, each pod padded by `bytes`. The pages are made
 * beforehand and served again and again, so that the server costs next to nothing. Past `failsAfter` pods, the
 * answer is an error.
 */
export function servePendingPods(traffic, { count, jobs, bytes, failsAfter = Infinity }) {
  const pages = Array.from({ length: Math.ceil(jobs / PAGE) }, (_, page) =>
    itemsOfPage((index) => `job${(page * PAGE + index) % jobs}`, bytes),
  );
  function answer(proceed, { url: { searchParams } }) {
    if (!searchParams.get('fieldSelector')?.includes('Pending')) return proceed();
    const served = Number(searchParams.get('continue')) + PAGE;
    if (served > failsAfter) return { status: 503, body: '' };
    const metadata = JSON.stringify({ continue: served < count ? String(served) : undefined });
    // A gzip stream may have several members, so only the page's first bytes are compressed for each call.
    const rest = pages[(served / PAGE - 1) % pages.length];
    const body = Buffer.concat([gzipSync(`{"kind":"PodList","metadata":${metadata},`), rest]);
    return { status: 200, headers: { 'content-encoding': 'gzip' }, body };
  }
  traffic.intercept('list pods', answer, Infinity);
}
