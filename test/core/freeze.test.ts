import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.ts';
import { liftFreezes, setFreezes } from '../../src/core/freeze/edit.ts';
import { scopeOf } from '../../src/core/freeze/freeze.ts';
import { onFreezeLifted } from '../../src/core/freeze/thaw.ts';
import { applied, freezeOn, NOW, PROD, requestFor } from '../support/requests.ts';

const outcome = ({ refusal, freezes }) =>
  refusal?.code ?? freezes.map((one) => scopeOf(one) + (one.until ? `@${one.until - NOW}` : '')).join(' ');

test.for([
  [[], [undefined], undefined, 'prod'],
  [[freezeOn()], ['web'], NOW + 1, 'prod prod/web@1'],
  [[freezeOn('web', NOW + 1)], ['web'], NOW + 2, 'prod/web@2'],
  [[freezeOn('web', NOW + 2)], ['web'], NOW + 1, 'already-frozen'],
  [[freezeOn('web')], ['web', 'api'], NOW + 1, 'prod/web prod/api@1'],
])('setFreezes %#', ([standing, names, until, wanted]) => {
  const scopes = names.map((name) => ({ cluster: PROD, group: freezeOn(name).group }));
  const terms = { user: 'U0APPROVER', channel: 'C0INCIDENT', reason: 'release', since: NOW, until };
  expect(outcome(setFreezes(standing, scopes, terms, 'unfreeze prod'))).toBe(wanted);
});

test.for([
  [[], 'prod/web-a prod/web-b'],
  [['web-a'], 'prod prod/web-b'],
  [['web-*'], 'prod'],
  [['*', '!web-b'], 'prod prod/web-b'],
  [['*', '!wbe-b'], 'idle-exclusion'],
  [['api'], 'not-frozen'],
])('liftFreezes of %j', ([names, wanted]) => {
  const standing = [freezeOn(), freezeOn('web-a'), freezeOn('web-b')];
  expect(outcome(liftFreezes(standing, [PROD], names, { user: 'U0APPROVER' }))).toBe(wanted);
});

test.for([
  ['frozen', { retryAt: NOW, note: undefined }],
  ['unreadable', undefined],
])('thaw, for a restore that waits as %s', ([code, woken]) => {
  const request = applied('1/2/4', { max: 9 }, { forMs: HOUR });
  Object.assign(request.changes[0].restore, { retryAt: NOW + HOUR, note: { code, text: [] } });
  expect(onFreezeLifted(request, NOW)?.state.changes[0].restore).toEqual(woken && expect.objectContaining(woken));
});

test('a thaw has an open card saved again, and so drawn again', () => {
  const request = requestFor('1/2/4', { max: 9 });
  expect(onFreezeLifted(request, NOW)).toEqual({ state: request });
});
