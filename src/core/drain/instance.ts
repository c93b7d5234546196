import { z } from 'zod';
import type { AuditDetails } from '../audit.ts';
import type { Node } from '../kubernetes/objects.ts';
import type { Group, Instance } from '../node-group/group.ts';
import { clip, listSome } from '../phrase.ts';

/** An instance that a card names. `node` is missing while it has no Node; `pods` counts those that have to move. */
export const namedInstanceSchema = z.object({
  id: z.string(),
  node: z.string().optional(),
  zone: z.string(),
  pods: z.number(),
});
export type NamedInstance = z.infer<typeof namedInstanceSchema>;
type Named = Pick<NamedInstance, 'id' | 'node'>;

export const shortName = ({ id, node }: Named) => node?.split('.')[0] ?? id;
export const auditDetailsOf = ({ id, node }: Named): AuditDetails => ({ instance: id, node });

/** A few names from Kubernetes, which allows each 253 characters. */
export const listFew = (names: string[], limit = 3) =>
  listSome(
    [...new Set(names)].map((name) => clip(name, 70)),
    limit,
  );

export const nodeOf = (nodes: Node[], { id }: Named) => nodes.find(({ instanceId }) => instanceId === id);

/** Undefined once it is on its way out. */
export const instanceOf = (group: Group, { id }: Named): Instance | undefined =>
  group.instances.find((instance) => instance.id === id && instance.state !== 'leaving');
