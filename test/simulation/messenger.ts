// The messenger port: real cards, kept in the ledger as people would see them.
import { SECOND } from '../../src/core/duration.ts';
import { renderCard } from '../../src/slack/cards/card.ts';
import { cardDigest } from '../../src/slack/messenger.ts';

export const STYLE = { command: '/nodegroup', workspaceUrl: 'https://sandbox.invalid/' };

export function simulatedMessenger({ time, ledger, strikes, onCard }, replica) {
  async function deliver(land = () => {}) {
    await replica.wait(time.between(20, 200));
    if (strikes('slackLimits'))
      return { kind: 'limited', error: 'ratelimited', retryAfterMs: time.between(1, 20) * SECOND };
    if (strikes('slackSilent')) {
      if (time.chance(0.5)) time.after(time.between(1, 12) * SECOND, land);
      await replica.wait(5 * SECOND);
      return { kind: 'unanswered', error: 'no_answer' };
    }
    const ts = land();
    await replica.wait(time.between(20, 200));
    return { kind: 'sent', ts };
  }

  function draw(request, now) {
    const content = renderCard(request, STYLE, now);
    return deliver(() => {
      const card = ledger.cards.get(request.id) ?? {
        id: request.id,
        ts: `${time.now}.${ledger.cards.size}`,
        versions: [],
      };
      card.versions.push({ at: time.now, content, by: replica });
      ledger.cards.set(request.id, card);
      onCard(card);
      return card.ts;
    });
  }

  return {
    digest: (request, now) => cardDigest(request, STYLE, now),
    postCard: draw,
    updateCard: draw,
    postNotices: () => deliver(),
    isDeleted: async () => false,
    announce: () => deliver(),
  };
}
