// The panel of live sizes. A group's height has a limit, whatever its sizes.
import { h } from './dom.ts';
import { drawNodes } from './nodes.ts';
import type { LiveGroup, LivePool } from './protocol.ts';

type Nudge = (group: LiveGroup, by: number) => void;

const MOST_SQUARES = 24;

/** Draws one square for each possible instance up to max, or gives the counts if there would be too many squares. */
function drawInstances({ inService, starting, desired, max }: LiveGroup) {
  const missing = Math.max(0, desired - inService - starting);
  const states = [
    { className: 'InService', words: 'in service', count: inService },
    { className: 'Pending', words: 'starting', count: starting },
    { className: 'Missing', words: 'missing', count: missing },
    { className: 'Free', words: 'free', count: max - inService - starting - missing },
  ].filter(({ count }) => count > 0);
  const ariaLabel = states.map(({ count, words }) => `${count} ${words}`).join(', ');
  const isCounted = Math.max(max, inService + starting) > MOST_SQUARES;
  const squares = states.flatMap(({ className, words, count }) =>
    isCounted
      ? [h('span', {}, h('i', { className }), `${count} ${words}`)]
      : Array.from({ length: count }, () => h('i', { className })),
  );
  return h('div', { className: 'slots', role: 'img', ariaLabel }, ...squares);
}

function drawGroup(group: LiveGroup, nudge: Nudge) {
  const { cluster, name, facts, min, desired, max, isUpdating, kubernetes } = group;
  const title = `${cluster}/${name}`;
  const flag = isUpdating ? 'updating' : desired === max && 'at max';
  const button = (sign: string, by: number, verb: string, disabled: boolean) =>
    h('button', { ariaLabel: `Autoscaler ${verb} ${title}`, disabled, onclick: () => nudge(group, by) }, sign);
  return h(
    'section',
    { className: 'group', id: group.arn, ariaLabel: title },
    h('h3', { title }, title),
    h('span', { className: 'sizes' }, `${min}/`, h('strong', {}, `${desired}`), `/${max}`),
    h('p', {}, facts, flag && h('span', { className: isUpdating ? 'flag busy' : 'flag' }, flag)),
    drawInstances(group),
    h(
      'div',
      { className: 'nudge' },
      button('−', -1, 'shrinks', desired <= min),
      button('+', 1, 'grows', desired >= max),
    ),
    kubernetes && drawNodes(kubernetes),
  );
}

function drawPool({ cluster, name, cpu, cpuLimit, kubernetes }: LivePool) {
  const title = `${cluster}/${name}`;
  const isFull = cpuLimit !== undefined && cpu >= cpuLimit && kubernetes.pending > 0;
  return h(
    'section',
    { className: 'group', id: title, ariaLabel: title },
    h('h3', { title }, title),
    h(
      'span',
      { className: 'sizes' },
      h('strong', {}, `${cpu}`),
      cpuLimit === undefined ? ' cpu' : ` of ${cpuLimit} cpu`,
    ),
    h('p', {}, 'Karpenter NodePool', isFull && h('span', { className: 'flag' }, 'at its limit')),
    drawNodes(kubernetes),
  );
}

/** A cluster's pools come after its groups. */
export const drawGroups = (groups: LiveGroup[], pools: LivePool[], nudge: Nudge) =>
  groups.flatMap((group, index) => {
    const isLastOfCluster = groups[index + 1]?.cluster !== group.cluster;
    const own = pools.filter(({ cluster }) => isLastOfCluster && cluster === group.cluster);
    return [drawGroup(group, nudge), ...own.map(drawPool)];
  });
