import { type Content, footnote, markup, type Style, section } from '../text.ts';

export const examplesFor = (cluster: string, group: string) =>
  [
    [
      `scale ${cluster}/${group} max=5`,
      'Set any of min=, desired= and max=. +2, -2 and +50% are relative. Desired moves only if you name it or a bound forces it.',
    ],
    [
      `scale ${cluster}/${group}* min=10 max=30 for=6h reason=spring sale`,
      'Several groups under one approval, and back again after six hours. Clusters take * too, and !name leaves one out.',
    ],
    [
      `scale ${cluster}/${group} min=10 at=fri 06:00 until=18:00`,
      'Approved now, and started on Friday, in your own time zone.',
    ],
    [
      `scale ${cluster}/${group} remove=ip-10-0-1-5`,
      'Drains that node and removes it, where the cluster is set up for that.',
    ],
    [`replace ${cluster}/ip-10-0-1-5`, 'Drains that node, and AWS starts a new one in its place. No size changes.'],
    [
      `scale ${cluster}/POOL cpu=+50 for=6h`,
      "A Karpenter NodePool's limits: cpu=, memory= and gpu=, where the cluster is set up for that.",
    ],
    [`scale --cluster ${cluster} --name ${group} --nodes-max 5`, "eksctl's flags work too."],
    [`status ${cluster}`, 'Live sizes of a cluster or a group. With no name, it lists the clusters.'],
    [`history ${cluster}/${group}`, 'Recent changes.'],
    ['handover since=12h', 'What is in trouble, open, running, booked or still raised, and what ended in that time.'],
    [`undo ${cluster}/${group}`, 'A new card for the previous bounds.'],
    [
      `freeze ${cluster} for=2h reason=release`,
      'Stop all changes to a cluster or a group. With except=scheduled, approved starts and restores go on.',
    ],
    [`unfreeze ${cluster}`, 'Allow them again.'],
    [`wake ${cluster} for=3h`, 'Wakes a cluster that sleeps at night, or keeps it awake. It needs no approval.'],
    [`sleep ${cluster}`, 'Ends that early.'],
    ['', 'Alone, it opens a form.'],
  ] as const;

export const renderHelp = (cluster: string, group: string, style: Style): Content => ({
  text: 'How to scale a node group',
  blocks: [
    ...examplesFor(cluster, group).map(([command, meaning]) => section(markup([{ command }, `\n${meaning}`], style))),
    footnote('Sizes are written min/desired/max. Nothing is written until a card is approved.'),
  ],
});
