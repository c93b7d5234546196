// The Reapply button, under a change that no longer holds.

import { askedByReapply } from '../../core/buttons/reapply.ts';
import { refuse, say } from '../../core/phrase.ts';
import { changeTo } from '../../core/request/request.ts';
import { requestButton } from './buttons.ts';

export const onReapply = requestButton('reapply', (context) => ({
  picks: ({ changedSince }) => changedSince !== undefined,
  none: refuse('nothing-to-reapply', say`There is nothing to reapply: I have not seen that change undone.`),
  want(request) {
    const ends = request.changes.flatMap(({ changedSince }) => changedSince?.endsAt ?? []);
    const endsAt = ends.length ? Math.max(...ends) : undefined;
    if (endsAt !== undefined && endsAt <= context.clock.now())
      return refuse(
        'nothing-to-reapply',
        say`That change was to end ${{ time: endsAt }}, which has passed. If it is still needed, send a new scale command.`,
      );
    return {
      verb: 'scale',
      endsAt,
      reason: request.reason,
      ask(group, { tracks, isAlone }) {
        const change = changeTo(request, group.ref.id);
        const wanted = change && askedByReapply(change, group, tracks);
        if (wanted?.kind === 'asked') return wanted;
        return wanted && isAlone ? refuse('nothing-to-reapply', wanted.why) : { kind: 'asked', asked: {} };
      },
    };
  },
}));
