// The one place where a decision becomes the next request, its audit lines and its outbox.
import { type AuditEvent, auditEvent } from '../audit.ts';
import type { AuditDraft, Transition } from '../transition.ts';
import { approversOf, type Change, cardOf, concerned, type Request, withChange } from './request.ts';

/** Makes a change's transition one of its request. What was told once is not told again. */
export function ofChange<Effect>(
  request: Request,
  { state: change, events = [], notices = [], effects }: Transition<Change, Effect>,
): Transition<Request, Effect> {
  const news = notices.filter(({ once }) => !once || !change.told.includes(once));
  const told = [...change.told, ...news.flatMap(({ once }) => once ?? [])];
  return {
    state: withChange(request, { ...change, told }),
    events: events.map((event) => ({ ...event, groupArn: change.group.arn })),
    notices: news,
    effects,
  };
}

/** One line for each group, or for the one that it is about. */
function linesOf(request: Request, { event, ...details }: AuditDraft, now: number): AuditEvent[] {
  const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());
  return request.changes
    .filter(({ group }) => group.arn === (details.groupArn ?? group.arn))
    .map(({ group, preview: { before, after } }) =>
      auditEvent(event, now, {
        cluster: group.cluster,
        group: group.name,
        groupShortNames: group.shortNames,
        groupArn: group.arn,
        request: request.id,
        revision: request.revision,
        verb: request.verb === 'scale' ? undefined : request.verb,
        requester: request.requester,
        approvers: approversOf(request),
        emergency: request.emergency || undefined,
        reason: request.reason,
        forSeconds: request.forMs && request.forMs / 1000,
        startsAt: iso(request.startsAt),
        until: iso(request.endsAt),
        previewed: { before, after },
        ...cardOf(request),
        ...details,
      }),
    );
}

/** The card is only marked as perhaps behind. Whether it is, the publisher finds out. */
export function applyTransition({ state, events = [], notices = [] }: Transition<Request, unknown>, now: number) {
  const { card, outbox, noticeCount } = state;
  const queued = notices.map(({ code, text, only, mention = only ? [] : concerned(state) }, index) => ({
    number: noticeCount + index + 1,
    code,
    text,
    mention,
    only,
  }));
  const record: Request = {
    ...state,
    card: { ...card, drawn: undefined, shown: card.drawn ?? card.shown },
    outbox: [...outbox, ...queued],
    noticeCount: noticeCount + queued.length,
  };
  return { record, events: events.flatMap((event) => linesOf(state, event, now)) };
}
