import { MINUTE } from '../../src/core/duration.ts';
import { APPROVER, ONCALL } from '../support/stage.ts';

/** A whole minute, about `ms` from now on the stage's clock, as `at=` and `until=` take it. */
export const timeIn = (stage, ms) =>
  `${new Date(Math.ceil((stage.now() + ms) / MINUTE) * MINUTE).toISOString().slice(0, 16)}Z`;

export const skipTo = (stage, time, offset = 0) => stage.skip(Date.parse(time) + offset - stage.now());

export async function approved(stage, text) {
  const card = await stage.card(text);
  await card.click(APPROVER, card.buttons[0]);
  await card.says('Approved by');
  await stage.idle();
  return card;
}

/** The last command that a message offers. */
export const offeredIn = (text) => [...text.matchAll(/`\/nodegroup ([^`]+)`/g)].at(-1)?.[1];

export const typed = async (stage, text, user = ONCALL) => (await stage.type(user, text)).text;
