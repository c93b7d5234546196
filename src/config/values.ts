// The kinds of value in the config file. Each `error` completes a sentence that begins with the key's name.
import { z } from 'zod';
import { parseDuration } from '../core/duration.ts';

export const text = (pattern: RegExp, error: string) => z.string({ error }).regex(pattern, { error });
/** Templates often put every value in quotes, so a number or a flag may also be written as text. */
export const count = (least: number) => {
  const error = `must be a whole number, ${least} or more`;
  const number = z.int({ error }).min(least, { error });
  return z.union([number, text(/^\d+$/, error).transform(Number).pipe(number)], { error });
};
export const list = <T extends z.ZodType>(item: T, example: string, least = 1) =>
  z
    .array(item, { error: `must be a list, such as [${example}]` })
    .min(least, { error: 'is empty: fill it, or remove the key' });

const withoutExtensions = (value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith('x-')))
    : value;

/** Accepts only the keys of `shape` and keys that start with `x-`. The `x-` keys hold YAML anchors and are ignored. */
export const mapping = <T extends z.ZodRawShape>(shape: T, example: string) =>
  z.preprocess(
    withoutExtensions,
    z
      .strictObject(shape, {
        error: (issue) =>
          issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : `must hold keys, such as { ${example} }`,
      })
      .meta({ patternProperties: { '^x-': {} } }),
  );

export const flag = z.union([z.boolean(), z.enum(['true', 'false']).transform((typed) => typed === 'true')], {
  error: 'must be true or false',
});

export const GLOB_ERROR = 'must be one group name or glob, with no comma, in quotes if it begins with *';
export const glob = text(/^[^,]*[^,\s][^,]*$/, GLOB_ERROR);

const person = text(
  /^[UWS][A-Z0-9]{5,}$/,
  'must be a Slack user ID (U…) or user-group ID (S…), not a name: choose "Copy member ID" in the profile',
);
export const channel = text(
  /^[CG][A-Z0-9]{5,}$/,
  "must be a Slack channel ID (C…), not a name: it is at the bottom of the channel's details",
);
export const people = (least?: number) => list(person, 'U0AAAAAAA, S0BBBBBBB', least);

export const duration = z.string({ error: 'must be a number with a unit, such as 30m' }).transform((typed, context) => {
  const parsed = parseDuration(typed);
  if ('ms' in parsed) return parsed.ms;
  context.addIssue(parsed.problem);
  return z.NEVER;
});
