// Records a command that a rule refused. Anyone can be refused, so what one command stores is bounded.
import { auditEvent } from '../../core/audit.ts';
import { clip, type Refusal } from '../../core/phrase.ts';
import { auditReason, isAudited } from '../../core/reasons.ts';
import { commitEvents } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import type { Caller } from '../roles.ts';

/** The most groups audited for one refusal when their names were typed but not resolved. */
const MOST_TYPED = 5;

export type RefusedGroup = { cluster: string; group?: string; groupShortNames?: string[] };

export function typedGroups(clusters: { alias: string }[], names: string[]): RefusedGroup[] {
  const groups = names.length ? names.slice(0, MOST_TYPED).map((name) => clip(name, 100)) : [undefined];
  return clusters
    .slice(0, MOST_TYPED)
    .flatMap(({ alias }) => groups.map((group) => ({ cluster: alias, group })))
    .slice(0, MOST_TYPED);
}

export async function auditRefusal(
  context: Context,
  caller: Caller,
  refusal: Refusal,
  subjects: RefusedGroup[],
  { reason, verb }: { reason?: string; verb?: string },
) {
  if (!isAudited(refusal) || !subjects.length) return;
  const { code, detail } = auditReason(refusal);
  const details = {
    user: caller.user,
    reason,
    card: { channel: caller.channel },
    code,
    detail: clip(verb ? `${verb}: ${detail}` : detail, 500),
  };
  await commitEvents(
    context,
    subjects.map((subject) => auditEvent('refused', context.clock.now(), { ...details, ...subject })),
  );
}
