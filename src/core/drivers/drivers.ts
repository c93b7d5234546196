import { countLater, LONGEST_COUNT } from '../resource/counting.ts';
import type { CountInput, Driver } from '../resource/driver.ts';
import type { Outcome } from '../resource/outcome.ts';
import { settle } from '../resource/outcome.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { sameResource } from '../resource/resource.ts';
import type { Transition } from '../transition.ts';
import { nodeGroupDriver } from './node-group/driver.ts';
import { nodePoolDriver } from './node-pool/driver.ts';

const DRIVERS: Record<ResourceRef['kind'], Driver> = {
  managed: nodeGroupDriver,
  'self-managed': nodeGroupDriver,
  'node-pool': nodePoolDriver,
};

export const driverOf = ({ kind }: ResourceRef) => DRIVERS[kind];

/** Counts the capacity after a write, as the resource's driver does. While the resource cannot be read, it tries again. */
export function countAfterWrite(applied: Outcome, input: CountInput): Transition<Outcome> {
  const { resource, observation, now } = input;
  const found = sameResource(resource, observation.reading);
  if ('resource' in found) return driverOf(resource).count(applied, found.resource, input);
  return found.lasting || now >= applied.at + LONGEST_COUNT
    ? settle(applied, input, found.why)
    : countLater(applied, now);
}
