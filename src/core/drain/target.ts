import { z } from 'zod';
import type { AuditDetails } from '../audit.ts';
import type { Group, Instance } from '../group.ts';
import type { Node } from '../kubernetes/objects.ts';
import { clip, someOf } from '../phrase.ts';

/** An instance that a card names. `node` is missing while it has no Node; `pods` counts those that have to move. */
export const targetSchema = z.object({
  id: z.string(),
  node: z.string().optional(),
  zone: z.string(),
  pods: z.number(),
});
export type Target = z.infer<typeof targetSchema>;
type Named = Pick<Target, 'id' | 'node'>;

export const shortName = ({ id, node }: Named) => node?.split('.')[0] ?? id;
export const audited = ({ id, node }: Named): AuditDetails => ({ instance: id, node });

/** A few names from Kubernetes, which allows each 253 characters. */
export const few = (names: string[], limit = 3) =>
  someOf(
    [...new Set(names)].map((name) => clip(name, 70)),
    limit,
  );

export const nodeOf = (nodes: Node[], { id }: Named) => nodes.find(({ instanceId }) => instanceId === id);

/** Undefined once it is on its way out. */
export const instanceOf = (group: Group, { id }: Named): Instance | undefined =>
  group.instances.find((instance) => instance.id === id && instance.state !== 'leaving');
