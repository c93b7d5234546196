// The Reapply button, under a change that no longer holds.
import { refuse, say } from '../../core/phrase.ts';
import { changeTo } from '../../core/request/request.ts';
import { leftAt } from '../../core/watch/changed-since.ts';
import { revisiting } from './buttons.ts';

export const reapplyButton = revisiting('reapply', ({ clock }) => ({
  picks: ({ changedSince }) => changedSince !== undefined,
  none: 'There is nothing to reapply: I have not seen that change undone.',
  want(request) {
    const ends = request.changes.flatMap(({ changedSince }) => changedSince?.endsAt ?? []);
    const endsAt = ends.length ? Math.max(...ends) : undefined;
    if (endsAt !== undefined && endsAt <= clock.now())
      return refuse(
        'nothing-to-reapply',
        say`That change was to end ${{ time: endsAt }}, which has passed. If it is still needed, send a new scale command.`,
      );
    return {
      verb: 'scale',
      endsAt,
      reason: request.reason,
      ask({ ref }) {
        const change = changeTo(request, ref.arn);
        return { kind: 'asked', asked: change ? leftAt(change, change.changedSince?.bounds ?? []) : {} };
      },
    };
  },
}));
