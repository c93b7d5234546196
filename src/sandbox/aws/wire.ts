// What the simulated APIs share: the shape of a call, paging, and AWS's wire formats.
import { randomUUID } from 'node:crypto';
import { json, type Reply } from '../loopback.ts';
import type { AwsLocation } from './asg.ts';
import type { AwsError } from './behaviour.ts';

/** `role` and `session` are set when the call was signed with an assumed role. */
type Caller = AwsLocation & { role?: string; session?: string };
/** `json` is the body of a call to one of the `JSON_SERVICES`. */
export type AwsCall = Caller & {
  service: string;
  action: string;
  input: Partial<Record<string, string>>;
  json?: unknown;
};

/** By the name under which their calls are signed. CloudWatch's is `monitoring`. */
export const JSON_SERVICES = ['pricing', 'servicequotas', 'monitoring'];

export function page<T>(items: T[], token: string | undefined, size: number): [T[], string | undefined] {
  const from = Number(token ?? 0);
  return [items.slice(from, from + size), from + size < items.length ? String(from + size) : undefined];
}

export const numberOf = (text?: string) => (text === undefined ? undefined : Number(text));

function xml(value: unknown, itemTag = 'member'): string {
  if (Array.isArray(value))
    return value.reduce((text, item) => `${text}<${itemTag}>${xml(item, itemTag)}</${itemTag}>`, '');
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null)
    return String(value).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  let text = '';
  for (const [name, inner] of Object.entries(value))
    if (inner !== undefined) text += `<${name}>${xml(inner, itemTag)}</${name}>`;
  return text;
}

/** EKS speaks REST-JSON, and EC2 a dialect of its own. Auto Scaling, STS and IAM speak AWS Query. */
export function success({ service, action }: AwsCall, result: object): Reply {
  const headers = { 'x-amzn-requestid': randomUUID() };
  if (service === 'eks' || JSON_SERVICES.includes(service)) return json(result, 200, headers);
  if (service === 'ec2') return { status: 200, headers, body: xml({ [`${action}Response`]: result }, 'item') };
  return { status: 200, headers, body: xml({ [`${action}Response`]: { [`${action}Result`]: result } }) };
}

export function failure({ service }: AwsCall, { name, message, status }: AwsError): Reply {
  const headers = { 'x-amzn-requestid': randomUUID() };
  if (service === 'eks') return json({ message }, status, { ...headers, 'x-amzn-errortype': name });
  if (JSON_SERVICES.includes(service)) return json({ __type: name, message }, status, headers);
  const error = { Error: { Code: name, Message: message } };
  return { status, headers, body: xml(service === 'ec2' ? { Response: { Errors: error } } : { ErrorResponse: error }) };
}
