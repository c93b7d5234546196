// The panel of live sizes. Each group shows one square for each possible node, up to max.
import { h } from './dom.ts';
import type { LiveGroup } from './protocol.ts';

type Nudge = (group: LiveGroup, by: number) => void;

function slots({ instances, desired, max }: LiveGroup) {
  const states = Array.from({ length: max }, (_, index) => instances[index] ?? (index < desired ? 'Missing' : 'Free'));
  const ariaLabel = `${states.filter((state) => state === 'InService').length} in service`;
  return h(
    'div',
    { className: 'slots', role: 'img', ariaLabel },
    ...states.map((state) => h('i', { className: state })),
  );
}

function drawGroup(group: LiveGroup, nudge: Nudge) {
  const { cluster, name, facts, min, desired, max, isUpdating } = group;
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
    slots(group),
    h(
      'div',
      { className: 'nudge' },
      button('−', -1, 'shrinks', desired <= min),
      button('+', 1, 'grows', desired >= max),
    ),
  );
}

export const drawGroups = (groups: LiveGroup[], nudge: Nudge) => groups.map((group) => drawGroup(group, nudge));
