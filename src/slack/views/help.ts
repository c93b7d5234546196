import { type Content, footnote, markup, type Style, section } from '../text.ts';

/** The help must fit a phone's screen, so each example and its meaning take two short lines at most. */
export const examplesFor = (cluster: string, group: string) =>
  [
    [`status ${cluster}`, 'shows sizes and trouble.'],
    [`scale ${cluster}/${group} max=5`, 'or min=, desired=, +2, +50%.'],
    [`scale ${cluster}/${group} min=10 for=6h`, 'goes back by itself.'],
    [`scale ${cluster}/${group} min=10 at=fri 06:00 until=18:00`, 'starts later.'],
    [`undo ${cluster}/${group}`, 'reverses the last change.'],
    ['replace ip-10-0-1-5', 'drains a node and gets a new one.'],
    [`freeze ${cluster} reason=release`, 'stops changes until unfreeze.'],
    [`wake ${cluster}`, 'ends its sleep for two hours.'],
    ['handover', 'lists what a shift leaves behind.'],
    ['', 'alone opens a form.'],
  ] as const;

export const renderHelp = (cluster: string, group: string, style: Style): Content => ({
  text: 'How to scale a node group',
  blocks: [
    section(
      examplesFor(cluster, group)
        .map(([command, meaning]) => markup([{ command }, ` ${meaning}`], style))
        .join('\n'),
    ),
    footnote('Also history, sleep, remove=NODE, and cpu=, memory= or gpu= for a NodePool. Names take * and lists.'),
  ],
});
