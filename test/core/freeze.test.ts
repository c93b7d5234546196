import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.ts';
import { onFreezesChanged } from '../../src/core/execution/timers.ts';
import { liftFreezes, setFreezes } from '../../src/core/freeze/edit.ts';
import { scopeOf } from '../../src/core/freeze/freeze.ts';
import { applied, freezeOn, NOW, PROD, requestFor } from '../support/requests.ts';

const outcome = ({ refusal, freezes }) =>
  refusal?.code ?? freezes.map((one) => scopeOf(one) + (one.until ? `@${one.until - NOW}` : '')).join(' ');

test.for([
  ['a whole cluster can be frozen', [], [undefined], undefined, 'prod'],
  ['a group can be frozen inside a frozen cluster', [freezeOn()], ['web'], NOW + 1, 'prod prod/web@1'],
  ['a longer freeze replaces a shorter one', [freezeOn('web', NOW + 1)], ['web'], NOW + 2, 'prod/web@2'],
  ['a shorter freeze is refused', [freezeOn('web', NOW + 2)], ['web'], NOW + 1, 'already-frozen'],
  ['a freeze of several groups shortens none', [freezeOn('web')], ['web', 'api'], NOW + 1, 'prod/web prod/api@1'],
])('%s', ([, current, names, until, wanted]) => {
  const scopes = names.map((name) => ({ cluster: PROD, group: freezeOn(name).group }));
  const details = { user: 'U0APPROVER', channel: 'C0INCIDENT', reason: 'release', since: NOW, until };
  expect(outcome(setFreezes(current, scopes, details, 'unfreeze prod'))).toBe(wanted);
});

test.for([
  [[], 'prod/web-a prod/web-b'],
  [['web-a'], 'prod prod/web-b'],
  [['web-*'], 'prod'],
  [['*', '!web-b'], 'prod prod/web-b'],
  [['*', '!wbe-b'], 'idle-exclusion'],
  [['api'], 'not-frozen'],
])('an unfreeze of %j gives %s', ([names, wanted]) => {
  const current = [freezeOn(), freezeOn('web-a'), freezeOn('web-b')];
  expect(outcome(liftFreezes(current, [PROD], names, { user: 'U0APPROVER' }))).toBe(wanted);
});

test.for([
  ['is tried at once if a freeze held it', 'frozen', { retryAt: NOW, note: undefined }],
  ['keeps waiting if its group was unreadable', 'unreadable', undefined],
])('when a freeze is lifted, a restore %s', ([, code, retried]) => {
  const { request } = applied('1/2/4', { max: 9 }, { forMs: HOUR });
  Object.assign(request.changes[0].restore, { retryAt: NOW + HOUR, note: { code, text: [] } });
  expect(onFreezesChanged(request, NOW)?.state.changes[0].restore).toEqual(retried && expect.objectContaining(retried));
});

test('when a freeze is lifted, an open card is saved unchanged, so that it is drawn again', () => {
  const request = requestFor('1/2/4', { max: 9 });
  expect(onFreezesChanged(request, NOW)).toEqual({ state: request, events: [], notices: [], effects: [] });
});
