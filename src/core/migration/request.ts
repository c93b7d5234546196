// Turns a request of format 1 or 2 into the current format.

import { emergencyChargeOf } from '../approval/emergency.ts';
import { plainText } from '../phrase.ts';
import { changedFields, type Plan } from '../plan.ts';
import { UNSAVED_REQUEST } from '../preview/preview.ts';
import { timerEffectsOf } from '../preview/timer-effects.ts';
import { type Change, outcomeOf, planOf, queuedAt } from '../request/change.ts';
import { type Request, requestSchema } from '../request/request.ts';
import { endAfter, type Timing, timingFrom } from '../request/timing.ts';
import { isApplied, mayHaveLanded, type Outcome, outcomeSchema } from '../resource/outcome.ts';
import type { Restore } from '../restore/restore.ts';
import { withDrainSteps } from '../scale-down/choose.ts';
import { entriesOf, type Field, type FieldValues, isBound, pickFields } from '../sizes.ts';
import { LATER_WRITE_WINDOW, writeStep } from '../steps/write-step.ts';
import { type PendingRestore, type Track, type Tracks, untouchedTrack } from '../timeline/timeline.ts';
import type { Attempt } from '../write/attempt.ts';
import type { OldChange, OldOwed, OldRequest, OldRun } from './old-formats.ts';

const pendingOf = ({ field, original, at, lapsesAt }: OldOwed): PendingRestore => ({
  field,
  value: original,
  at,
  expiresAt: lapsesAt,
});

/** The tracks that a list of old restores describes. `values` are what the fields had while those were waiting. */
function tracksFrom(owed: OldOwed[], values: FieldValues, request: string, since: number): Tracks {
  const tracks = entriesOf(values).flatMap(([field, live]): [Field, Track][] => {
    const timers = owed
      .filter((one) => one.field === field && (!isBound(field) || one.held.includes(live)))
      .sort((a, b) => b.at - a.at);
    if (!timers[0]) return [];
    const timed = timers.map(({ at }, index) => ({
      request,
      since,
      until: at,
      how: 'set' as const,
      value: timers[index + 1]?.original ?? live,
    }));
    return [[field, { ...untouchedTrack(live), lasting: { value: timers[0].original }, timed }]];
  });
  return Object.fromEntries(tracks);
}

function attemptOf({ state, since, dueAt, note, write, unanswered, readAt }: OldRun): Attempt | undefined {
  const waiting = { since, dueAt, note, unanswered: unanswered ? write : undefined };
  if (state === 'ready' || state === 'waiting') return { state: 'ready', ...waiting };
  return write && (state === 'sending' || state === 'accepted') ? { state, ...waiting, write, readAt } : undefined;
}

function outcomeFrom(
  { state, since, dueAt, note, write, result, progress }: OldRun,
  achieved?: Plan,
): Outcome | undefined {
  const kind = state === 'settled' ? 'applied' : outcomeSchema.shape.kind.safeParse(state).data;
  if (!kind) return undefined;
  const unwritten = result && kind === 'applied' ? { before: result, after: result, write: {}, removed: 0 } : undefined;
  const plan = achieved ?? (kind === 'applied' || kind === 'unknown' ? (write?.plan ?? unwritten) : undefined);
  // The old formats kept the sizes of a reported difference only in the words of the note.
  const [, min, desired, max] =
    (note?.code === 'sizes-differ' && / is at (\d+)\/(\d+)\/(\d+)/.exec(plainText(note.text))) || [];
  const differed = max ? { min: Number(min), desired: Number(desired), max: Number(max) } : undefined;
  return {
    kind,
    at: since,
    plan,
    write,
    result,
    note,
    countAt: state === 'applied' ? dueAt : undefined,
    count: progress,
    differed,
  };
}

const STEP_OF_STAGE = { named: 0, queued: 0, opening: 0, draining: 1, closing: 2, over: 2 };

/** Gives a change the steps and the progress that its old `run` and `removal` stood for. */
function withSteps(change: Change, { run, removal }: OldChange, isStarted: boolean): Change {
  const planned = removal
    ? withDrainSteps({ ...change, preview: removal.aim ?? change.preview }, removal.choice).steps
    : change.steps;
  const steps = planned.map((step) =>
    step.kind === 'drain' ? { ...step, access: removal?.access, drain: removal?.drain } : step,
  );
  const outcome = outcomeFrom(run, removal?.outcome);
  if (!isStarted || outcome)
    return { ...change, steps, progress: outcome && isStarted ? { state: 'ended', outcome } : { state: 'proposed' } };

  const attempt = attemptOf(run);
  const { stage = 'named', turnAt, halt, outcome: achieved } = removal ?? {};
  if (stage === 'queued') return { ...change, steps, progress: queuedAt(run.since, 'earlier-change') };
  if (attempt?.state === 'ready' && stage !== 'closing')
    return {
      ...change,
      steps,
      progress: {
        ...attempt,
        state: 'queued',
        waitsFor: run.state === 'waiting' ? 'lock' : 'check',
        releasedAt: turnAt,
      },
    };
  const index = STEP_OF_STAGE[stage];
  const sendBy = stage === 'closing' ? (removal?.drain?.progressAt ?? run.since) + LATER_WRITE_WINDOW : undefined;
  const aim = removal?.aim ?? run.write?.plan ?? change.preview;
  return {
    ...change,
    steps: steps.map((step, at) => (at === index && step.kind === 'write' ? { ...step, attempt, sendBy } : step)),
    progress: {
      state: 'running',
      step: index,
      aim,
      achieved: index ? achieved : undefined,
      stopped: halt,
      releasedAt: turnAt,
    },
  };
}

function restoreOf({ restore, run }: OldChange): Restore | undefined {
  if (!restore) return undefined;
  const { owed, seen, run: lastTry, ...rest } = restore;
  const applied = lastTry && outcomeFrom(lastTry);
  return {
    ...rest,
    since: run.write?.sentAt ?? run.since,
    pending: owed.map(pendingOf),
    lastRead: seen,
    attempt: lastTry && attemptOf(lastTry),
    applied: isApplied(applied) ? applied : undefined,
  };
}

function changeFrom(old: OldChange, request: OldRequest, timing: Timing): Change {
  const { group: resource, asked, preview, touches, revives, directions, changedSince } = old;
  const isStarted = request.state === 'applying' || request.state === 'done';
  // Until a request started, `run.since` was the time of its latest preview.
  const previewedAt = isStarted ? request.createdAt : old.run.since;
  const putsBack = revives && tracksFrom(revives, preview.after, request.id, previewedAt);
  const start = directions && { directions, live: preview.before, after: [] };
  const promised = timerEffectsOf(resource, tracksFrom(touches, preview.before, '-', previewedAt), {
    ...{ by: UNSAVED_REQUEST, asked, plan: preview, putsBack, now: previewedAt },
    until: endAfter({ timing }, Math.max(request.startsAt ?? 0, previewedAt)),
  });
  const proposed: Change = {
    ...{ resource, asked, preview, previewedAt, putsBack, start },
    clusterId: old.place ?? request.place,
    previewContext: old.surroundings,
    // Release 0.1 stored its note of another open card among the warnings, where it could not be taken back.
    warnings: old.warnings.filter(({ code }) => code !== 'other-card'),
    emptySlots: old.notStarted,
    isUndoBarred: old.isUndoBarred,
    isOverLimit: old.isOverCeiling,
    linesToCommit: old.keepsake,
    supersededRestores: touches.map(pendingOf),
    promisedRestores: promised.restores,
    steps: [writeStep(asked)],
    progress: { state: 'proposed' },
    restore: restoreOf(old),
    timeUpAt: old.timeUpAt,
    autoscalerCheckAt: old.autoscalerCheckAt,
    sentNotices: old.told,
  };
  const change = withSteps(proposed, old, isStarted);
  const plan = planOf(change);
  const untouched = Object.fromEntries(
    entriesOf(pickFields(plan.before, changedFields(plan))).map(([field, value]) => [field, untouchedTrack(value)]),
  );
  return {
    ...change,
    replaced: mayHaveLanded(outcomeOf(change))
      ? { ...untouched, ...tracksFrom(touches, plan.before, request.id, previewedAt) }
      : undefined,
    emergencyCharge: request.emergency
      ? (old.charged ?? emergencyChargeOf(change, { timing, changes: [] }))
      : undefined,
    changedSince: changedSince && {
      at: changedSince.at,
      endsAt: changedSince.endsAt,
      found: changedSince.sizes,
      lost: pickFields(plan.after, changedSince.bounds),
    },
  };
}

/** An old start took over a longer timer that its card showed, and that card promised the later end. */
function timingOf(old: OldRequest): Timing {
  const timing = timingFrom(old);
  if (old.state === 'done') return timing;
  const end = old.startsAt && endAfter({ timing }, old.startsAt);
  const promisedEnd = Math.min(...old.changes.map(({ touches }) => Math.max(...touches.map(({ at }) => at))));
  return end && promisedEnd > end ? timingFrom({ ...old, forMs: undefined, endsAt: promisedEnd }) : timing;
}

export function migrateRequest(old: OldRequest): Request {
  const { cluster, place, requesterVia, terms, otherTerms, emergency, card } = old;
  const timing = timingOf(old);
  const approvals = old.approvals.map((approval) => ({ ...approval, clusterId: approval.place ?? place }));
  const isAnnounced = old.isEmergencyAnnounced ?? old.changes.some(({ run }) => run.state !== 'ready');
  // Parsing drops the old fields that the spread carries along.
  return requestSchema.parse({
    ...old,
    timing,
    changes: old.changes.map((change) => changeFrom(change, old, timing)),
    unchanged: old.unchanged.map((one) => ({ ...one, cluster: one.cluster ?? cluster })),
    approvalRules: [{ ...terms, cluster, place, requesterVia }, ...otherTerms].map((rules) => ({
      ...rules,
      clusterId: rules.place,
    })),
    authority: emergency ? { kind: 'emergency', approvals, isAnnounced } : { kind: 'approvals', approvals },

    calledOff: old.changes
      .map(({ run }) => run.note)
      .find((note) => note?.code === 'cancelled' || note?.code === 'rejected'),
    isEndReminderSent: old.reminded,
    liveWarnings: old.asides,
    card: { ...card, shown: card.drawn ?? card.shown, isCurrent: card.drawn !== undefined },
  });
}
