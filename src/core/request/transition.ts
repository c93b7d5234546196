// The one place where a decision becomes the next request, its audit lines and its outbox.

import { type AuditEvent, auditEvent } from '../audit.ts';
import { type AuditDraft, sequence, type Transition } from '../transition.ts';
import type { Change } from './change.ts';
import { approversOf, cardOf, changeTo, isEmergency, peopleConcerned, type Request } from './request.ts';
import { durationOf, endTimeOf, startTimeOf } from './timing.ts';

/** Turns a change's transition into one of its request. A notice with a `once` key is not posted a second time. */
export function ofChange<Effect>(
  request: Request,
  { state: change, events = [], notices = [], effects }: Transition<Change, Effect>,
): Transition<Request, Effect> {
  const unsent = notices.filter(({ once }) => !once || !change.sentNotices.includes(once));
  const next = { ...change, sentNotices: [...change.sentNotices, ...unsent.flatMap(({ once }) => once ?? [])] };
  return {
    state: { ...request, changes: request.changes.map((one) => (one.resource.id === change.resource.id ? next : one)) },
    events: events.map((event) => ({ ...event, groupArn: change.resource.id })),
    notices: unsent,
    effects,
  };
}

/** Decides on each change in turn. Each decision sees the request as the one before left it. */
export function forEachChange<Effect = never>(
  request: Request,
  decide: (change: Change, request: Request) => Transition<Change, Effect> | undefined | false,
): Transition<Request, Effect> {
  const decideOn =
    ({ resource }: Change) =>
    (state: Request) => {
      const change = changeTo(state, resource.id);
      const next = change && decide(change, state);
      return next && ofChange(state, next);
    };
  return sequence(request, ...request.changes.map(decideOn));
}

/** Makes one line for each resource, or for the one resource that the event is about. */
function auditLines(request: Request, { event, ...details }: AuditDraft, now: number): AuditEvent[] {
  const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());
  const duration = durationOf(request);
  return request.changes
    .filter(({ resource }) => resource.id === (details.groupArn ?? resource.id))
    .map(({ resource, preview: { before, after } }) =>
      auditEvent(event, now, {
        cluster: resource.cluster,
        group: resource.name,
        groupShortNames: resource.shortNames,
        groupArn: resource.id,
        request: request.id,
        revision: request.revision,
        verb: request.verb === 'scale' ? undefined : request.verb,
        requester: request.requester,
        approvers: approversOf(request),
        emergency: isEmergency(request) || undefined,
        reason: request.reason,
        forSeconds: duration && duration / 1000,
        startsAt: iso(startTimeOf(request)),
        until: iso(endTimeOf(request)),
        previewed: { before, after },
        ...cardOf(request),
        ...details,
      }),
    );
}

/** The card is not rendered here. It is only marked as perhaps out of date, and is compared with the request later. */
export function applyTransition({ state, events = [], notices = [] }: Transition<Request, unknown>, now: number) {
  const { card, outbox, noticeCount } = state;
  const queued = notices.map(({ code, text, only, mention = only ? [] : peopleConcerned(state) }, index) => ({
    number: noticeCount + index + 1,
    code,
    text,
    mention,
    only,
  }));
  const record: Request = {
    ...state,
    card: { ...card, isCurrent: undefined },
    outbox: [...outbox, ...queued],
    noticeCount: noticeCount + queued.length,
  };
  return { record, events: events.flatMap((event) => auditLines(state, event, now)) };
}
