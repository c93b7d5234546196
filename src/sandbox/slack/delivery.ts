import { createHmac } from 'node:crypto';
import { TOKENS } from './workspace.ts';

/** A payload, wrapped as Socket Mode wraps it. */
type Envelope =
  { type: 'slash_commands'; payload: Record<string, string> } | { type: 'interactive' | 'events_api'; payload: object };
type Acknowledgement = { errors?: Record<string, string> };

/** Hands a payload to the bot. Rejects unless the bot acknowledges it. */
export type Deliver = (envelope: Envelope) => Promise<Acknowledgement>;

function encode(envelope: Envelope): string | URLSearchParams {
  if (envelope.type === 'slash_commands') return new URLSearchParams(envelope.payload);
  const payload = JSON.stringify(envelope.payload);
  return envelope.type === 'interactive' ? new URLSearchParams({ payload }) : payload;
}

/** Delivers payloads as signed HTTP requests to the bot's port. */
export const overHttp =
  (port: () => number, secret = TOKENS.signingSecret): Deliver =>
  async (envelope) => {
    const body = encode(envelope);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers = {
      'content-type': typeof body === 'string' ? 'application/json' : 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
    };
    const response = await fetch(`http://127.0.0.1:${port()}/slack/events`, { method: 'POST', headers, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`The bot answered ${response.status}`);
    return JSON.parse(text || '{}');
  };
