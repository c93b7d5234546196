import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.ts';
import { reconcileRequest } from '../../src/core/execution/reconcile.ts';
import { applyTransition } from '../../src/core/request/transition.ts';
import { brokenLimitOf } from '../../src/sandbox/slack/limits.ts';
import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { renderCard } from '../../src/slack/cards/card.ts';
import { renderNotices } from '../../src/slack/cards/notices.ts';
import { renderHistory } from '../../src/slack/views/history.ts';
import { clusterWith } from '../support/groups.ts';
import {
  afterReading,
  atTime,
  clicked,
  inputWith,
  liveAt,
  NOW,
  observed,
  requestFor,
  savedTimelines,
} from '../support/requests.ts';

const STYLE = { command: '/nodegroup', workspaceUrl: 'https://sandbox.invalid/' };
const approvers = ['U0APPROVER', ...Array.from({ length: 499 }, (_, i) => `U0PERSON${100 + i}`)];
const cluster = clusterWith({ approvers, owner: 'terraform', emergency: { responders: approvers, maxIncrease: 5 } });

const NAMINGS = {
  'at the start': (i, length) => `g${i}-`.padEnd(length, 'x'),
  'at the end': (i, length) => `-g${i}`.padStart(length, 'x'),
  'in two places': (i, length) => `${'x'.repeat(25)}-${i % 5}-`.padEnd(length - 1, 'y') + Math.floor(i / 5),
  'each in its own place': (i, length) =>
    `${'x'.repeat(21 + Math.floor((i * (length - 22)) / 30))}y`.padEnd(length, 'x'),
  'with marks that Slack escapes': (i, length) => `g${i}`.padEnd(length, '&<'),
};
const CASES = Object.keys(NAMINGS).flatMap((naming) =>
  [80, 255].flatMap((length) => [HOUR, undefined].map((forMs) => ({ naming, length, forMs }))),
);

test.for(CASES)(
  '30 names of $length that differ $naming, for $forMs, fit at every stage',
  ({ naming, length, forMs }) => {
    const groupsAt = (sizes) =>
      Array.from({ length: 30 }, (_, i) =>
        liveAt(sizes, { name: NAMINGS[naming](i, length), suspended: ['Terminate'] }),
      );
    const read = (request, sizes, now = NOW, timelines = new Map()) =>
      reconcileRequest(
        request,
        inputWith(
          groupsAt(sizes).map((group) => observed(group, now)),
          { cluster, timelines },
        ),
      );
    function shown(transition, now = NOW) {
      const { record } = applyTransition(transition, now);
      const card = renderCard(record, STYLE, now);
      const history = renderHistory({ requests: Array(10).fill(record), sleeps: [] }, STYLE, now);
      const notices = record.outbox.length ? [renderNotices(record, record.outbox.slice(0, 10), STYLE)] : [];
      for (const content of [card, history, ...notices]) expect(brokenLimitOf(content)).toBeUndefined();
      const rows = transcribe(card, {}).match(/^.*(?= {2}\d+\/\d+\/\d+ → )/gm);
      expect(new Set(rows).size).toBe(30);
      return { ...record, outbox: [] };
    }

    const facts = { cluster, forMs, reason: 'why '.repeat(125).trim() };
    const pending = shown({ state: requestFor(groupsAt('100/800/900'), { min: 0, max: 500 }, facts) });
    shown(atTime(pending, pending.remindAt));
    shown(atTime(pending, pending.expiresAt));
    const approved = shown(clicked(pending, { cluster }));
    shown(read(approved, '100/850/900'));
    const refusal = { kind: 'refused', code: 'AccessDenied', problem: 'no '.repeat(200) };
    const answerTo = (index) => (index % 2 ? refusal : { kind: 'accepted' });
    const sent = shown({ state: afterReading(approved, groupsAt('100/800/900'), { answerTo, cluster }).state });
    const confirmed = read(sent, '0/500/500');
    const done = shown(confirmed);
    if (!forMs) return;
    const [end, timelines] = [NOW + HOUR, savedTimelines(confirmed)];
    const restoring = shown(atTime(done, end, { cluster, timelines }), end);
    shown(read(restoring, '0/500/600', end, timelines), end);
  },
);
