import { transcribe } from '../../src/sandbox/slack/transcript.ts';
import { buttonsIn } from '../../src/sandbox/slack/user-actions.ts';
import { until } from './wait.ts';

const matches = (text, wanted) => (typeof wanted === 'string' ? text.includes(wanted) : wanted.test(text));

/** A message in the sandbox's Slack, as a person sees and uses it. */
export class Shown {
  constructor(stage, message) {
    this.stage = stage;
    this.message = message;
  }

  get text() {
    return transcribe(this.message, this.stage.workspace.names);
  }

  get buttons() {
    return buttonsIn(this.message).map(({ action_id }) => action_id);
  }

  get replies() {
    const replies = this.stage.workspace.messages.filter(({ threadTs }) => threadTs === this.message.ts);
    return replies.map((reply) => new Shown(this.stage, reply));
  }

  get thread() {
    return this.replies.map(({ text }) => text).join('\n');
  }

  /** A snapshot of the message, as on a phone that does not refresh. */
  get frozen() {
    return new Shown(this.stage, structuredClone(this.message));
  }

  click = (user, action) => this.stage.hands.click(user, this.message, action);

  /** Clicks, and returns the new card or private answer that follows. */
  answerTo = (user, action) => this.stage.next(() => this.click(user, action));

  says = (wanted, ms) =>
    until(
      () => `${wanted} in:\n${this.text}`,
      () => matches(this.text, wanted) && this.text,
      ms,
    );

  /** As `says`, but moves the clock on meanwhile. */
  laterSays = (wanted) => this.stage.passUntil(() => matches(this.text, wanted));

  threadSays = (wanted) =>
    until(
      () => `${wanted} in the thread:\n${this.thread}\nof:\n${this.text}`,
      () => matches(this.thread, wanted) && this.thread,
    );
}
