// Everything that the worker does.
import type { Lane } from './engine/kind.ts';
import { FREEZE_LANE } from './freezes/reconcile.ts';
import { PUBLISH_LANES } from './request/publish.ts';
import { WORK_LANES } from './request/reconcile.ts';
import { WATCH_LANE } from './watch/reconcile.ts';

export const LANES: Lane[] = [...WORK_LANES, ...PUBLISH_LANES, FREEZE_LANE, WATCH_LANE];
