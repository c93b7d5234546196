// How each reason code is treated. An unlisted code, such as a typo's, is neither audited nor waited out.
import { type Message, plainText, type Refusal, refusalText, say } from './phrase.ts';
import type { ReasonCode } from './reason-codes.ts';

type Traits = {
  /** A policy rule refused the command, so the refusal goes into the audit log. */
  audited?: true;
  /** The obstacle ends by itself or when someone removes it, so approved work may wait. */
  passes?: true;
};

const REASONS: Partial<Record<ReasonCode, Traits>> = {
  'not-member': { audited: true },
  'not-requester': { audited: true },
  'not-approver': { audited: true },
  'wrong-channel': { audited: true },
  'read-only': { audited: true },
  'pools-off': { audited: true },
  'wrong-account': { audited: true },
  'above-ceiling': { audited: true },
  'needs-reason': { audited: true },
  protected: { audited: true },
  frozen: { audited: true, passes: true },
  locked: { passes: true },
  asleep: { passes: true },
  updating: { passes: true },
  'restore-first': { passes: true },
  'start-first': { passes: true },
  'surplus-instances': { passes: true },
  'survey-needed': { passes: true },
  unreadable: { passes: true },
  'kubernetes-unreadable': { passes: true },
  'lookup-failed': { passes: true },
  deferred: { passes: true },
  slow: { passes: true },
};

export const isAudited = ({ code }: Message) => REASONS[code]?.audited === true;
export const isTemporary = ({ code }: Message) => REASONS[code]?.passes === true;

/** A refusal as it is stored, and as it is audited. */
export const asMessage = (refusal: Refusal): Message => ({ code: refusal.code, text: refusalText(refusal) });
export const auditReason = ({ code, text }: Message) => ({ code, detail: plainText(text) });

export const UNCONFIGURED: Message = { code: 'unconfigured', text: say`Its cluster is no longer in the config.` };
