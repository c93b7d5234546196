// Reads the Status object that Kubernetes sends with a refusal. A status code without that object could come from a
// proxy, and proves nothing.
import { z } from 'zod';
import type { Evicted, PoolPatched } from '../../core/kubernetes/objects.ts';
import type { Answer } from '../client.ts';

const statusSchema = z.object({
  kind: z.literal('Status'),
  message: z.string().default(''),
  details: z
    .object({
      causes: z.array(z.object({ reason: z.string().optional(), message: z.string().default('') })).default([]),
    })
    .prefault({}),
});

export const isStatus = ({ status, body }: Answer, code: number) =>
  status === code && statusSchema.safeParse(body).success;

/**
 * Returns undefined if the response says nothing about the pod. Only names are copied from its message, never other
 * text.
 */
export function evictionOutcome({ status, body }: Answer, pod: string): Evicted | undefined {
  const { data } = statusSchema.safeParse(body);
  if (!data) return undefined;
  const { message, details } = data;
  const cause = (name: string) => details.causes.find(({ reason }) => reason === name);
  if (status < 300) return { kind: 'evicted' };
  // A webhook chooses its own status code, so this comes before any code is read.
  const webhook = /^admission webhook "([\w.-]+)" denied/.exec(message)?.[1];
  if (webhook) return { kind: 'held', webhook };
  const budget = cause('DisruptionBudget');
  if (status === 429 || budget)
    return { kind: 'held', budget: budget?.message.match(/budget ([a-z\d][a-z\d.-]*)/)?.[1] };

  if (status === 404) return { kind: 'gone' };
  // A conflict that is not about the UID comes from a concurrent write to the budget or the pod, and is temporary.
  if (status === 409) return /\bUID\b/.test(message) ? { kind: 'gone' } : { kind: 'held' };
  // The pod is about to be deleted with its namespace.
  if (cause('NamespaceTerminating')) return { kind: 'held' };
  // Kubernetes reports this case as a plain 500, so only the message identifies it.
  if (message.includes('more than one PodDisruptionBudget'))
    return {
      kind: 'refused',
      problem: `${pod} is under more than one disruption budget, so Kubernetes cannot evict it.`,
    };
  return undefined;
}

const POOL_ANSWERS: Record<number, 'gone' | 'conflict' | 'invalid' | 'throttled'> = {
  400: 'invalid',
  404: 'gone',
  409: 'conflict',
  422: 'invalid',
  429: 'throttled',
};

/** Returns undefined unless the response proves that the pool was not patched. Only names are copied from its message. */
export function poolPatchRefusal({ status, body }: Answer): PoolPatched | undefined {
  const { data } = statusSchema.safeParse(body);
  if (!data) return undefined;
  // A policy or a webhook chooses its own status code, so this comes before any code is read.
  const [, what, name] =
    /(ValidatingAdmissionPolicy|admission webhook) ['"]([\w.-]+)['"].* denied/.exec(data.message) ?? [];
  if (name) return { kind: 'denied', problem: `In Kubernetes, the ${what} ${name} refuses it.` };
  const kind = POOL_ANSWERS[status];
  return kind && { kind };
}
