// An alert, a pure function of what the watch found.

import type { KnownBlock } from '@slack/types';
import type { Replacement } from '../../core/buttons/replace.ts';
import { title } from '../../core/names.ts';
import { plainText } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import { type Alert, type AlertFinding, isOngoing } from '../../core/watch/watch.ts';
import { raiseButton } from '../cards/buttons.ts';
import {
  atMost,
  bold,
  button,
  type Content,
  escaped,
  MESSAGE_LIMIT,
  markup,
  mentions,
  nameShortener,
  type Style,
  section,
  sections,
  shorten,
  textLengthOf,
} from '../text.ts';

/** Each finding that is shown in full takes two of a message's 50 blocks. */
const MOST_IN_FULL = 20;
const MOST_MENTIONS = 20;

function headlineOf(finding: AlertFinding, style: Style): string {
  if (isOngoing(finding)) return `🔴 ${bold(plainText(finding.headline))}`;
  return `${finding.isBack ? '🔁' : '☑️'} ${markup(finding.headline, style)}${finding.isBack ? ' It is back: see the replies.' : ''}`;
}

const KUBERNETES_UNREAD = '⚠️ I could not read Kubernetes, so I cannot tell how the nodes and pods are now.';

const replaceButton = (replace: Replacement) =>
  button('replace', `Replace ${plural(replace.instances.length, 'node')}`, JSON.stringify(replace));

/** In a shared message the last detail, which only says where to read more, is left out. */
function inFull(finding: AlertFinding, style: Style, isShared: boolean): KnownBlock[] {
  const { details, raise, replace, isKubernetesUnread } = finding;
  const lines = (isShared ? details.slice(0, -1) : details).map((line) => markup(line, style));
  const elements = [...(raise ? [raiseButton(raise)] : []), ...(replace ? [replaceButton(replace)] : [])];
  return [
    section([headlineOf(finding, style), ...(isKubernetesUnread ? [KUBERNETES_UNREAD] : []), ...lines].join('\n')),
    ...(elements.length ? [{ type: 'actions' as const, elements }] : []),
  ];
}

function shared(findings: AlertFinding[], style: Style): Content {
  const { cluster = '' } = findings[0]?.group ?? {};
  const open = findings.filter(isOngoing);
  const head = open.length
    ? `${bold(`${plural(open.length, 'group')} in ${cluster} ${open.length === 1 ? 'is' : 'are'} in trouble.`)} More: ${markup([{ command: `status ${cluster}` }], style)}`
    : `${findings.length} groups in ${escaped(cluster)} were in trouble.`;
  const sorted = [...open, ...findings.filter((one) => !isOngoing(one))];
  const nameOf = nameShortener(findings.map(({ group }) => title(group)));
  const brief = sorted.map((one) =>
    escaped(`${nameOf(title(one.group))}: ${one.trouble}${isOngoing(one) ? '' : ' (ended)'}`),
  );

  // Naming every group comes before the details of any.
  let room = MESSAGE_LIMIT - 200 - head.length - brief.join('\n').length;
  const full = sorted
    .slice(0, MOST_IN_FULL)
    .map((finding) => inFull(finding, style, true))
    .filter((blocks) => {
      room -= textLengthOf(blocks);
      return room >= 0;
    });
  const rest = atMost(brief.slice(full.length), MESSAGE_LIMIT - 500, (left) => `…and ${left} more.`);
  return { text: shorten(head), blocks: [section(head), ...full.flat(), ...sections(rest)] };
}

function contentOf(findings: AlertFinding[], style: Style): Content {
  const [only, ...others] = findings;
  if (!only || others.length) return shared(findings, style);
  return { text: shorten(headlineOf(only, style)), blocks: inFull(only, style, false) };
}

export function renderAlert({ findings, mention = [] }: Alert, style: Style): Content {
  const { text, blocks } = contentOf(findings, style);
  if (!mention.length || !findings.some(isOngoing)) return { text, blocks };
  const pings = mentions(mention, ' ', MOST_MENTIONS);
  return { text: `${text} ${pings}`, blocks: [...blocks, section(pings)] };
}
