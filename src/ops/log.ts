import { type Logger, pino } from 'pino';

export type Log = Logger;

/** Errors are logged by name, message and stack alone: libraries hang requests and passwords on the rest. */
const describe = (error: unknown) =>
  error instanceof Error
    ? { type: error.name, message: error.message, stack: error.stack }
    : { message: String(error) };

/** Shorter ones would blank out ordinary words and numbers. */
const SHORTEST_SECRET = 8;

export function createLog(level: string, secrets: string[]): Log {
  const hidden = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // A line is JSON by then, with its quotes and backslashes escaped.
    .map((secret) => JSON.stringify(secret).slice(1, -1))
    // One secret may be a part of another.
    .sort((a, b) => b.length - a.length);
  return pino({
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: describe },
    hooks: { streamWrite: (line) => hidden.reduce((text, secret) => text.replaceAll(secret, '[secret]'), line) },
  });
}
