// Every kind of step. A new kind is added to the schema and to the table, and its reads and effects to the three types.

import { z } from 'zod';
import type { DrainObservation } from '../drain/input.ts';
import type { Observation } from '../resource/resource.ts';
import type { WriteEffect } from '../write/send.ts';
import { type AnsweredDrain, DRAIN_STEP, type DrainBatch, type DrainStep, drainStepSchema } from './drain-step.ts';
import type { StepKind } from './step.ts';
import { WAIT_FOR_NODE_STEP, waitForNodeStepSchema } from './wait-for-node-step.ts';
import { type AnsweredWrite, WRITE_STEP, writeStepSchema } from './write-step.ts';

export const stepSchema = z.discriminatedUnion('kind', [writeStepSchema, drainStepSchema, waitForNodeStepSchema]);
export type Step = z.infer<typeof stepSchema>;

export type StepReads = { resource?: true; updateId?: string; count?: boolean; drain?: DrainStep };
export type StepObservation = Observation & { drain?: DrainObservation };
export type StepEffect = WriteEffect | DrainBatch;
export type StepAnswer = AnsweredWrite | AnsweredDrain;

type KindOf<S> = StepKind<S, StepReads, StepObservation, StepEffect, StepAnswer>;

const STEP_KINDS: { [S in Step as S['kind']]: KindOf<S> } = {
  write: WRITE_STEP,
  drain: DRAIN_STEP,
  'wait-for-node': WAIT_FOR_NODE_STEP,
};

export const kindOf = (step: Step): KindOf<Step> => STEP_KINDS[step.kind];
