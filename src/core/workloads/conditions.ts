// What Kubernetes adds to the condition of a group.

import type { Node } from '../kubernetes/objects.ts';
import type { GroupCondition } from '../node-group/trouble.ts';
import { type Demand, demandFor } from './demand.ts';
import { nodesOf, notReadyIn } from './readiness.ts';

export const withWorkloads = <Row extends GroupCondition>(row: Row, nodes: Node[], demand: Demand): Row =>
  row.reading.kind === 'found'
    ? {
        ...row,
        notReady: notReadyIn(row.reading.group, nodes),
        cordoned: nodesOf(row.reading.group, nodes).flatMap(({ name, isCordoned }) => (isCordoned ? name : [])),
        waitingPods: demandFor(demand, row.reading.group)?.pods ?? 0,
      }
    : row;
