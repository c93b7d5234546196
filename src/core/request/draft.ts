import { type AuditDetails, type AuditEvent, auditEvent } from '../audit.ts';
import { type Message, plain } from '../phrase.ts';
import type { Plan } from '../plan.ts';
import { type Change, cardOf, type Request, type Run } from './request.ts';

/**
 * A private copy of a request, which transitions edit in place. It is committed whole together with the events that
 * they recorded, or thrown away; editing in place also keeps any field that a later release has added.
 */
export type Draft = { request: Request; events: AuditEvent[]; now: number };

/** A run in its place: that of a change, or of a try at its restore. */
export type Job = { draft: Draft; change: Change; run: Run };

export const isRestore = ({ change, run }: Job) => run !== change.run;
export const explained = ({ code, text }: Message) => ({ code, detail: plain(text) });

const move = ({ before, after }: Plan) => ({ before, after });

export function record(
  draft: Draft,
  event: AuditEvent['event'],
  details: AuditDetails = {},
  changes = draft.request.changes,
) {
  const { request } = draft;
  for (const { group, preview } of changes) {
    draft.events.push(
      auditEvent(event, draft.now, {
        cluster: request.cluster,
        group: group.name,
        groupShortNames: group.shortNames,
        groupArn: group.arn,
        request: request.id,
        revision: request.revision,
        requester: request.requester,
        approvers: request.approvals.map(({ user }) => user),
        emergency: request.emergency || undefined,
        reason: request.reason,
        forSeconds: request.forMs && request.forMs / 1000,
        previewed: move(preview),
        ...cardOf(request),
        ...details,
      }),
    );
  }
}

export function recordRun(job: Job, event: AuditEvent['event'], details: AuditDetails = {}) {
  const { write, result } = job.run;
  const about = {
    restore: isRestore(job) || undefined,
    atApply: write && move(write.plan),
    sent: write?.plan.write,
    updateId: write?.updateId,
    awsRequestId: write?.awsRequestId,
    result,
  };
  record(job.draft, event, { ...about, ...details }, [job.change]);
}

export const concerned = ({ requester, approvals }: Request) => [requester, ...approvals.map(({ user }) => user)];

/** Queues a reply in the card's thread. */
export function notify({ request }: Draft, { code, text }: Message, mention = concerned(request)) {
  request.outbox.push({ number: ++request.noticeCount, code, text, mention });
}

export function whisper({ request }: Draft, { code, text }: Message, only: string) {
  request.outbox.push({ number: ++request.noticeCount, code, text, mention: [], only });
}

/** Returns whether this was the first time. */
export function notifyOnce(draft: Draft, change: Change, key: string, message: Message): boolean {
  if (change.told.includes(key)) return false;
  change.told.push(key);
  notify(draft, message);
  return true;
}
