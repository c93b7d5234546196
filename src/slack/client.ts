import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import type { Undelivered } from '../core/card/first-post.ts';

export const TIMEOUT_MS = 5000;

/** Classifies Slack's error codes for retrying. An unlisted code counts as temporary (`passing`). */
const ERROR_KINDS: [RegExp, Undelivered['kind']][] = [
  [/^(channel_not_found|not_in_channel|is_archived|restricted_action.*)$/, 'barred'],
  [/^(message_not_found|thread_not_found)$/, 'gone'],
  [
    /^(user_not_in_channel|cant_update_message|edit_window_closed|invalid_blocks.*|msg_too_long|msg_blocks_too_long)$/,
    'lasting',
  ],
];

/** Whether Slack answered and rejected the token. */
export const rejectsToken = ({ error }: Undelivered) =>
  /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired|not_allowed_token_type|missing_scope|no_permission)$/.test(
    error,
  );

export type SlackOptions = {
  botToken: string;
  apiUrl?: string;
  warn(message: string): void;
  onError?(code: string): void;
};

/** Slack's libraries log whole payloads and response URLs below "warn", so those levels go nowhere. */
function quietLogger(warn: SlackOptions['warn']): Logger {
  const ignore = () => {};
  const pass = (...parts: unknown[]) => warn(parts.map(String).join(' '));
  return {
    debug: ignore,
    info: ignore,
    warn: pass,
    error: pass,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}

/** By default a client has no time limit, resends a post after a 500, and pauses every method after one 429. */
export const clientOptions = ({ apiUrl, warn }: SlackOptions) =>
  ({
    slackApiUrl: apiUrl,
    logger: quietLogger(warn),
    timeout: TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  }) satisfies WebClientOptions;

export const slackClient = (options: SlackOptions) => new WebClient(options.botToken, clientOptions(options));

export function failureOf(error: unknown): Undelivered {
  if (error instanceof WebAPIRateLimitedError)
    return { kind: 'limited', error: 'ratelimited', retryAfterMs: error.retryAfter * 1000 };
  if (error instanceof WebAPIPlatformError)
    return {
      kind: ERROR_KINDS.find(([codes]) => codes.test(error.data.error))?.[1] ?? 'passing',
      error: error.data.error,
    };
  if (error instanceof WebAPIHTTPError) return { kind: 'passing', error: `http_${error.statusCode}` };
  return { kind: 'unanswered', error: 'no_answer' };
}

export function reportFailure({ warn, onError }: SlackOptions, doing: string, error: unknown): Undelivered {
  const failure = failureOf(error);
  onError?.(failure.error);
  warn(`Slack failed while ${doing}: ${failure.error}`);
  return failure;
}

export type Workspace = {
  teamId: string;
  enterpriseId?: string;
  /** The app is installed for a whole Enterprise organisation, and not in one workspace. */
  isOrganisationWide?: boolean;
  url: string;
  name: string;
  botId?: string;
  botUserId?: string;
  scopes?: string[];
};

export async function identify(client: WebClient): Promise<Workspace> {
  const {
    team_id = '',
    enterprise_id,
    is_enterprise_install,
    url = 'https://slack.com/',
    team = '',
    bot_id,
    user_id,
    response_metadata,
  } = await client.auth.test();
  return {
    teamId: team_id,
    enterpriseId: enterprise_id,
    isOrganisationWide: is_enterprise_install,
    url,
    name: team,
    botId: bot_id,
    botUserId: user_id,
    scopes: response_metadata?.scopes,
  };
}
