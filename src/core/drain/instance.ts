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
  /** The autoscaler is deleting the node already. The bot waits for that, and never terminates it. */
  isLeaving: z.boolean().optional(),
  isNotReady: z.boolean().optional(),
});
export type NamedInstance = z.infer<typeof namedInstanceSchema>;
/** To `remove` a node lowers desired with it. To `replace` one leaves desired as it is, so that AWS starts another. */
export const purposeSchema = z.enum(['remove', 'replace']);
export type Purpose = z.infer<typeof purposeSchema>;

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
