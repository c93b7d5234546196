import type { WriteEffect } from '../attempt/send.ts';
import type { DrainEffects } from '../removal/course.ts';
import type { Handover } from '../restore/handover.ts';

/** What a step of a request asks for besides its own next state. A handover is saved in the same commit. */
export type Effect = WriteEffect | DrainEffects | Handover;
