// Checks a request once its card is posted, and again before an approved start. It has a lease of its own, so neither the
// card nor a write ever waits for it.
import { afterPreflight, type PreflightReading } from '../../core/card/preflight.ts';
import type { Request } from '../../core/request/request.ts';
import { reconciler } from '../engine/reconciler.ts';
import { due } from '../records/keys.ts';
import { REQUESTS, saveTransition } from '../records/requests.ts';
import { readFacts } from './read-facts.ts';

export const PREFLIGHT = reconciler<Request, PreflightReading, never, void>({
  kind: REQUESTS,
  index: due.preflight,

  async observe(context, request) {
    const at = context.clock.now();
    return { at, revision: request.revision, groups: await readFacts(context, request) };
  },

  decide({ config }, request, reading, transaction) {
    saveTransition(transaction, config, afterPreflight(request, reading));
    return [];
  },

  // A check only reads, so there is nothing to send.
  act: async () => {},
  takeAnswer() {},
});
