import { type Logger, pino } from 'pino';

export type Log = Logger;

/**
 * Only an error's name, message and stack are logged, because libraries put requests and passwords in other properties.
 */
const describe = (error: unknown) =>
  error instanceof Error
    ? { type: error.name, message: error.message, stack: error.stack }
    : { message: String(error) };

/** Shorter secrets are not redacted, because that would also blank out ordinary words and numbers. */
const SHORTEST_SECRET = 8;

export function createLog(level: string, secrets: string[]): Log {
  const hidden = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // Redaction runs on the JSON line, in which quotes and backslashes are escaped.
    .map((secret) => JSON.stringify(secret).slice(1, -1))
    // Redact the longest first, because one secret may contain another.
    .sort((a, b) => b.length - a.length);
  return pino({
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: describe },
    hooks: { streamWrite: (line) => hidden.reduce((text, secret) => text.replaceAll(secret, '[secret]'), line) },
  });
}
