// What the simulated APIs share: the shape of a call, paging, and AWS's two wire formats.
import { randomUUID } from 'node:crypto';
import { json, type Reply } from '../loopback.ts';
import type { AwsLocation } from './asg.ts';
import type { AwsError } from './behaviour.ts';

/** `role` and `session` are set when the call was signed with an assumed role. */
type Caller = AwsLocation & { role?: string; session?: string };
export type AwsCall = Caller & { service: string; action: string; input: Partial<Record<string, string>> };

export function page<T>(items: T[], token: string | undefined, size: number): [T[], string | undefined] {
  const from = Number(token ?? 0);
  return [items.slice(from, from + size), from + size < items.length ? String(from + size) : undefined];
}

export const numberOf = (text?: string) => (text === undefined ? undefined : Number(text));

function xml(value: unknown): string {
  if (Array.isArray(value)) return value.reduce((text, item) => `${text}<member>${xml(item)}</member>`, '');
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null)
    return String(value).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  let text = '';
  for (const [name, inner] of Object.entries(value))
    if (inner !== undefined) text += `<${name}>${xml(inner)}</${name}>`;
  return text;
}

/** EKS speaks REST-JSON; the others speak AWS Query. */
export function success({ service, action }: AwsCall, result: object): Reply {
  const headers = { 'x-amzn-requestid': randomUUID() };
  if (service === 'eks') return json(result, 200, headers);
  return { status: 200, headers, body: xml({ [`${action}Response`]: { [`${action}Result`]: result } }) };
}

export function failure({ service }: AwsCall, { name, message, status }: AwsError): Reply {
  const headers = { 'x-amzn-requestid': randomUUID() };
  if (service === 'eks') return json({ message }, status, { ...headers, 'x-amzn-errortype': name });
  return { status, headers, body: xml({ ErrorResponse: { Error: { Code: name, Message: message } } }) };
}
