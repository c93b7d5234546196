// How a request is stored. Old and new replicas serve side by side, and people roll back; so whatever release 0.1
// handles rightly is written as its format 1, with optional additions, and only the rest as format 2, which it leaves alone.
import { z } from 'zod';
import { type Attempt, attemptSchema } from '../attempt/attempt.ts';
import { messageSchema } from '../phrase.ts';
import { ledgerSchema } from '../restore/ledger.ts';
import {
  type Change,
  changeFactsSchema,
  enter,
  type Phase,
  type Request,
  requestFactsSchema,
  termsSchema,
} from './request.ts';

const storedChangeSchema = changeFactsSchema.extend({
  place: z.string().optional(),
  run: attemptSchema,
  restore: ledgerSchema.extend({ run: attemptSchema.optional() }).optional(),
});

const storedSchema = requestFactsSchema.extend({
  format: z.literal([1, 2]),
  state: z.enum(['pending', 'scheduled', 'applying', 'done', 'rejected', 'cancelled', 'expired']),
  ending: messageSchema.optional(),
  remindAt: z.number().optional(),
  // These four are the first cluster's, which in format 1 is the only one.
  cluster: z.string(),
  place: z.string(),
  requesterVia: z.string().optional(),
  terms: termsSchema.omit({ cluster: true, place: true, requesterVia: true }),
  otherTerms: z.array(termsSchema).optional(),
  approvals: z.array(
    z.object({ user: z.string(), at: z.number(), via: z.string().optional(), place: z.string().optional() }),
  ),
  changes: z.array(storedChangeSchema),
});
type Stored = z.infer<typeof storedSchema>;

export function formatOf({ startsAt, endsAt, forMs, terms, changes }: Request): 1 | 2 {
  // An extension has both, and the earlier release carries it out by its duration, as its own card says.
  const hasEndTime = endsAt !== undefined && forMs === undefined;
  const isBeyond =
    startsAt !== undefined ||
    hasEndTime ||
    terms.length > 1 ||
    changes.some(({ revives, removal }) => revives?.length || removal);
  return isBeyond ? 2 : 1;
}

function phaseOf({ state, ending, remindAt }: Stored): Phase {
  if (state === 'pending' || state === 'scheduled') return { state, remindAt };
  if (state === 'applying') return { state };
  if (state === 'done') return { state, ending };
  if (!ending) throw new Error(`A request that is ${state} needs an ending`);
  return { state, ending };
}

/** Throws if it is damaged, or of a later format. */
export function decodeRequest(body: string): Request {
  // The stored object is used, and not zod's copy, so that the fields of a later release survive the next save.
  const stored: Stored = JSON.parse(body);
  const checked = storedSchema.parse(stored);
  const { format: _, cluster, place, requesterVia, terms, otherTerms = [], ...rest } = stored;

  const changes = stored.changes.map(({ run, restore, ...facts }, index): Change => {
    // Release 0.1 leaves the fields of earlier states on a run. zod's copy has just those of its own.
    const { run: attempt = run, restore: ledger } = checked.changes[index] ?? {};
    const change = { ...facts, place: facts.place ?? place, attempt };
    if (!restore) return change;
    const { run: _run, ...books } = restore;
    return { ...change, restore: { ...books, attempt: ledger?.run && { ...ledger.run, isRestore: true } } };
  });
  const approvals = stored.approvals.map((approval) => ({ ...approval, place: approval.place ?? place }));
  const request = { ...rest, changes, approvals, terms: [{ ...terms, cluster, place, requesterVia }, ...otherTerms] };
  return enter({ ...request, state: 'applying' }, phaseOf(stored));
}

/** Format 1 has a due time in every state. */
const toRun = (attempt: Attempt) => ({ dueAt: attempt.since, ...attempt, isRestore: undefined });

export function encodeRequest(request: Request): string {
  const [first, ...others] = request.terms;
  const { cluster, place, requesterVia, ...terms } = first ?? {};
  const changes = request.changes.map(({ attempt, restore, ...facts }) => ({
    ...facts,
    run: toRun(attempt),
    restore: restore && { ...restore, attempt: undefined, run: restore.attempt && toRun(restore.attempt) },
  }));
  const otherTerms = others.length ? others : undefined;
  return JSON.stringify({
    format: formatOf(request),
    ...request,
    cluster,
    place,
    requesterVia,
    terms,
    otherTerms,
    changes,
  });
}
