// Kubernetes's Status object, which is how it refuses. A bare status code could be a proxy's, and proves nothing.
import { z } from 'zod';
import type { Evicted } from '../../core/kubernetes/objects.ts';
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

/** Undefined for an answer that says nothing about the pod. Only names are taken from a message, never its words. */
export function evictionOutcome({ status, body }: Answer, pod: string): Evicted | undefined {
  const { data } = statusSchema.safeParse(body);
  if (!data) return undefined;
  const { message, details } = data;
  const cause = (name: string) => details.causes.find(({ reason }) => reason === name);
  if (status < 300) return { kind: 'evicted' };
  const budget = cause('DisruptionBudget');
  if (status === 429 || budget)
    return { kind: 'held', budget: budget?.message.match(/budget ([a-z\d][a-z\d.-]*)/)?.[1] };

  const refuser = /^admission webhook "([\w.-]+)" denied/.exec(message)?.[1];
  if (refuser) return { kind: 'refused', problem: `The admission webhook ${refuser} refuses to evict ${pod}.` };
  if (status === 404) return { kind: 'gone' };
  // The other conflict is with a write to the budget or the pod, and passes.
  if (status === 409) return /\bUID\b/.test(message) ? { kind: 'gone' } : { kind: 'held' };
  // The pod is about to go with its namespace.
  if (cause('NamespaceTerminating')) return { kind: 'held' };
  // This one has no code of its own: it is a 500.
  if (message.includes('more than one PodDisruptionBudget'))
    return {
      kind: 'refused',
      problem: `${pod} is under more than one disruption budget, so Kubernetes cannot evict it.`,
    };
  return undefined;
}
