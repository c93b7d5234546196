import { type Content, footnote, markup, type Style, section } from '../text.ts';

/** The help must fit a 375 by 667 px screen. That leaves room for 13 lines of examples, and a footnote for the rest. */
export const examplesFor = (cluster: string, group: string) =>
  [
    [`status ${cluster}`, 'shows sizes and trouble.'],
    [`scale ${cluster}/${group} max=5`, 'also takes min= and desired=.'],
    [`scale ${cluster}/${group} min=+2 for=6h`, 'goes back by itself.'],
    [`scale ${cluster}/${group} min=10 at=fri 06:00 until=18:00`, 'starts later.'],
    [`undo ${cluster}/${group}`, 'reverses the last change.'],
    ['replace ip-10-0-1-5', 'drains a node and gets a new one.'],
    ['', 'opens a form.'],
  ] as const;

export const renderHelp = (cluster: string, group: string, style: Style): Content => ({
  text: 'How to scale a node group',
  blocks: [
    section(
      examplesFor(cluster, group)
        .map(([command, meaning]) => markup([{ command }, ` ${meaning}`], style))
        .join('\n'),
    ),
    footnote(
      'More: history, handover, freeze, wake, sleep. Scale also takes +50%, remove=NODE, web-*, and cpu=, memory= or gpu= for a NodePool.',
    ),
  ],
});
