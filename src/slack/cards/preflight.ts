import type { KnownBlock } from '@slack/types';
import { preflightLines } from '../../core/card/preflight.ts';
import type { Request } from '../../core/request/request.ts';
import { footnote, markup, type Style, section } from '../text.ts';

const MARKS: Partial<Record<string, string>> = { cost: '💵', obstacle: '⚠️' };

/** The cost and the obstacles bear on the click. The other lines are set as footnotes. */
export const preflightBlocks = (request: Request, style: Style): KnownBlock[] =>
  preflightLines(request).map(({ code, text }) =>
    MARKS[code] ? section(`${MARKS[code]} ${markup(text, style)}`) : footnote(markup(text, style)),
  );
