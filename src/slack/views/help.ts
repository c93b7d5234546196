import { type Content, footnote, markup, type Style, section } from '../text.ts';

export const EXAMPLES = [
  [
    'scale prod/web max=5',
    'Set any of min=, desired= and max=. +2 and -2 are relative. Desired moves only if you name it or a bound forces it.',
  ],
  [
    'scale prod/web-* min=10 max=30 for=6h reason=spring sale',
    'Several groups under one approval, and back again after six hours.',
  ],
  ['scale --cluster prod --name web --nodes-max 5', "eksctl's flags work too."],
  ['status prod', 'Live sizes of a cluster or a group. With no name, it lists the clusters.'],
  ['history prod/web', 'Recent changes.'],
  ['undo prod/web', 'A new card for the previous bounds.'],
  ['freeze prod for=2h reason=release', 'Stop all changes to a cluster or a group.'],
  ['unfreeze prod', 'Allow them again.'],
  ['', 'Alone, it opens a form.'],
] as const;

export const renderHelp = (style: Style): Content => ({
  text: 'How to scale a node group',
  blocks: [
    ...EXAMPLES.map(([command, meaning]) => section(markup([{ command }, `\n${meaning}`], style))),
    footnote('Sizes are written min/desired/max. Nothing is written until a card is approved.'),
  ],
});
