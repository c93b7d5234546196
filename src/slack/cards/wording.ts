// The sentences of a card that differ between kinds of resource. The rest of a card never asks which kind it has.

import { groupBy } from '../../core/lists.ts';
import type { GroupRef } from '../../core/node-group/group.ts';
import type { Phrase } from '../../core/phrase.ts';
import { listSome } from '../../core/phrase.ts';
import type { Change } from '../../core/request/change.ts';
import type { Request } from '../../core/request/request.ts';
import type { Outcome } from '../../core/resource/outcome.ts';
import type { ResourceRef } from '../../core/resource/resource.ts';
import { desiredEffects, timerCaveat, totalEffects } from './effects.ts';
import { groupApplied } from './group-outcome.ts';
import { POOL_WORDING } from './pool-wording.ts';

export type Wording<Ref extends ResourceRef = ResourceRef> = {
  /** The word above the names of the fields. */
  heading: string;
  /** What the short form of the values leaves unsaid. */
  legend?: string;
  kindName(ref: Ref): string;
  /** What to say of the resource after its account and region. */
  facts(ref: Ref): string[];
  /** What a pending change that moves a field will do. */
  effects(change: Change, request: Request, now: number): Phrase[];
  /** The same for a card with several changes. Here and in `timerCaveat`, `request` has only those of this kind. */
  totalEffects(request: Request): Phrase[];
  timerCaveat(request: Request): Phrase;
  /** Where an applied change that moved a field stands. */
  applied(change: Change, outcome: Outcome): string;
};

const GROUP_WORDING: Wording<GroupRef> = {
  heading: 'size',
  legend: 'min/desired/max',
  kindName: ({ kind }) => kind,
  facts: ({ instanceTypes }) => [listSome(instanceTypes, 3)],
  effects: desiredEffects,
  totalEffects,
  timerCaveat,
  applied: groupApplied,
};

const WORDINGS: Record<ResourceRef['kind'], Wording> = {
  managed: GROUP_WORDING,
  'self-managed': GROUP_WORDING,
  'node-pool': POOL_WORDING,
};

export const wordingOf = ({ kind }: ResourceRef) => WORDINGS[kind];

/** The request once for each wording that it needs, with only the changes that have that wording. */
export const byWording = (request: Request) =>
  [...groupBy(request.changes, ({ resource }) => wordingOf(resource))].map(([wording, changes]) => ({
    wording,
    part: { ...request, changes },
  }));
