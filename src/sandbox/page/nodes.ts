// A group as Kubernetes sees it: how many pods of its workload are Ready, and each node with its pods.
import { h } from './dom.ts';
import type { LiveKubernetes, LiveNode, PodState } from './protocol.ts';

const MOST_NODES = 12;
const POD_STATES: PodState[] = ['Ready', 'starting', 'terminating', 'down'];

function drawNode({ name, isReady, isCordoned, pods }: LiveNode) {
  const counts = POD_STATES.map((state) => ({ state, count: pods.filter((pod) => pod === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }, index) => {
      const noun = index > 0 ? '' : count === 1 ? ' pod' : ' pods';
      return h('span', { className: state }, `${count}${noun} ${state}`);
    });
  return h(
    'li',
    { ariaLabel: name },
    h('span', { className: 'name' }, name),
    !isReady && h('span', { className: 'flag' }, 'not Ready'),
    isCordoned && h('span', { className: 'flag busy' }, 'cordoned'),
    h('span', { className: 'pods' }, ...counts, !pods.length && 'no pods'),
  );
}

export function drawNodes({ workload, replicas, ready, pending, nodes }: LiveKubernetes) {
  const summary = `${ready} of ${replicas} pods Ready${pending ? `, ${pending} Pending` : ''}`;
  return h(
    'div',
    { className: 'nodes' },
    h('p', {}, h('strong', {}, workload), h('span', { className: ready < replicas ? 'down' : 'Ready' }, summary)),
    h('ul', {}, ...nodes.slice(0, MOST_NODES).map(drawNode)),
    nodes.length > MOST_NODES && h('p', {}, `and ${nodes.length - MOST_NODES} more`),
  );
}
