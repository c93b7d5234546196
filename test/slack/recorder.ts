// Writes down a conversation with the bot, for a golden file.
import { APPROVER, ONCALL } from '../support/stage.ts';

export function recorder(stage) {
  const lines = [];
  const name = (user) => `@${stage.workspace.names[user]}`;
  const quote = (text, mark) => text.replace(/^/gm, `  ${mark} `);
  const heard = new Set();

  async function show(message, wanted = '') {
    await message.says(wanted);
    await stage.idle();
    lines.push(quote(message.text, message.message.only ? '┆' : '│'));
    const newReplies = message.replies.filter((reply) => !heard.has(reply.message));
    for (const reply of newReplies) heard.add(reply.message);
    if (newReplies.length) lines.push('  in the thread:', ...newReplies.map(({ text }) => quote(text, '  │')));
    lines.push('');
    return message;
  }
  return {
    text: () => lines.join('\n').replace(/\d{4}-\d\d-\d\d \d\d:\d\d UTC/g, '(time)'),
    note: (text) => lines.push(`(${text})`),
    type(text, user = ONCALL) {
      lines.push(`${name(user)}: /nodegroup ${text}`);
      return stage.type(user, text).then(show);
    },
    async click(card, action, wanted, user = APPROVER) {
      lines.push(`${name(user)} clicks ${action}`);
      await card.click(user, action);
      await show(card, wanted);
    },
    async wait(card, ms, what) {
      lines.push(`(${what})`);
      await stage.skip(ms);
      await show(card);
    },
  };
}
