import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/duration.ts';
import { plainText } from '../../src/core/phrase.ts';
import { formatSizes } from '../../src/core/sizes.ts';
import { clusterWith } from '../support/groups.ts';
import { applied, requestFor } from '../support/requests.ts';

const timed = { forMs: HOUR };

/** Applies all changes but the last to a group at 1/3/5, and returns what the card for the last one says of the owner. */
function ownerText(owner, changes) {
  const cluster = clusterWith({ owner });
  let [sizes, tracks] = ['1/3/5', {}];
  for (const [index, { forMs, ...asked }] of changes.slice(0, -1).entries()) {
    const done = applied(sizes, asked, { tracks, forMs, id: `earlier-${index}` });
    [sizes, tracks] = [formatSizes(done.request.changes[0].preview.after), done.tracks];
  }
  const { forMs, ...asked } = changes.at(-1);
  const [{ warnings, linesToCommit }] = requestFor(sizes, asked, { cluster, tracks, forMs }).changes;
  const warning = warnings.find(({ code }) => code === 'owner');
  return { warning: warning && plainText(warning.text), lines: linesToCommit && plainText(linesToCommit.text) };
}

test.each([
  ['a bound', [{ max: 9 }], 'max_size = 9'],
  ['a bound, and not the desired beside it', [{ min: 2, desired: 4 }], 'min_size = 2'],
  ['a boost that is made permanent', [{ max: 9, ...timed }, { max: 9 }], 'max_size = 9'],
  ['a boost that a higher min makes permanent', [{ max: 9, ...timed }, { min: 7 }], 'min_size = 7 max_size = 9'],
  ['a change that is made again after its undo', [{ max: 9 }, { max: 5 }, { max: 9 }], 'max_size = 9'],
])('lines to commit are given for %s', (_, changes, lines) => {
  const commit = expect.stringMatching(new RegExp(`commit ${lines} (there|in Terraform)`));
  expect(ownerText('terraform', changes)).toEqual({ warning: commit, lines: commit });
});

const NOTHING_LASTS = [
  ['a timed change', [{ max: 9, ...timed }]],
  ['the early end of a boost', [{ max: 9, ...timed }, { max: 5 }]],
  ['a return from the last change', [{ max: 9 }, { max: 12 }, { max: 9 }]],
  ['a return from several changes', [{ max: 9 }, { max: 12 }, { max: 5 }]],
];

test.each([['desired', [{ desired: 4 }]], ...NOTHING_LASTS])('Terraform is not mentioned for %s', (_, changes) => {
  expect(ownerText('terraform', changes)).toEqual({});
});

test.each(NOTHING_LASTS)('an owner that reverts by itself is named for %s, with nothing to commit', (_, changes) => {
  expect(ownerText('crossplane', changes)).toEqual({
    warning: expect.stringMatching(/^Crossplane manages(?!.*commit)/),
  });
});
