// What a simulated Slack workspace holds.
import type { Modal, Posted, View } from '../page/protocol.ts';
import { brokenLimitOf } from './limits.ts';

export const TEAM = 'T0SANDBOX';
export const TOKENS = {
  bot: 'xoxb-sandbox-bot-token',
  app: 'xapp-sandbox-app-token',
  signingSecret: 'sandbox-signing-secret',
};

/** `zone` is an IANA time zone, UTC unless given. */
export type Person = { name: string; zone?: string; standing?: 'guest' | 'outsider' | 'deactivated' };
type Content = Pick<Posted, 'text' | 'blocks'>;

/** An `ok: false` answer. */
export class SlackError extends Error {}

export class Workspace {
  readonly people = new Map<string, Person>();
  readonly userGroups = new Map<string, { name: string; members: string[] }>();
  /** The channels that the bot is a member of, as a map from ID to name. */
  readonly channels = new Map<string, string>();
  readonly messages: Posted[] = [];
  /** The open modals and App Home views, by user ID. */
  readonly modals = new Map<string, Modal>();
  readonly homes = new Map<string, View>();
  /** The Block Kit limit that each rejected message or view broke. */
  readonly breaches: string[] = [];
  readonly responseUrls: { user: string; channel: string; clicked?: Posted; uses: number }[] = [];
  readonly triggers = new Map<string, { user: string; at: number }>();
  scopes = ['commands', 'chat:write', 'users:read', 'usergroups:read'];
  /** How many posts each channel takes within any second. */
  postsPerSecond = Infinity;
  #posted = 0;
  readonly #now: () => number;

  constructor(now: () => number = Date.now) {
    this.#now = now;
  }

  /** Everything that a mention can name, by id. */
  get names(): Record<string, string> {
    const named = [...this.people, ...this.userGroups].map(([id, { name }]) => [id, name]);
    return Object.fromEntries([...named, ...this.channels]);
  }

  checked<T extends Partial<Content> & Pick<Content, 'blocks'>>(content: T): T {
    const breach = brokenLimitOf(content);
    if (!breach) return content;
    this.breaches.push(breach);
    throw new SlackError('invalid_blocks');
  }

  post(message: Omit<Posted, 'ts'>): Posted {
    // The count goes on rising when a message is deleted, so no ts is given twice.
    const serial = Math.max(this.#posted, this.messages.length);
    this.#posted = serial + 1;
    const ts = `${Math.floor(this.#now() / 1000)}.${String(serial).padStart(6, '0')}`;
    const posted = { ...this.checked(message), ts };
    this.messages.push(posted);
    return posted;
  }
}
