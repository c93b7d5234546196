// Every decision takes read-only state, an observation and the time, and returns a `Transition`.
import type { AuditDetails, AuditEvent } from './audit.ts';
import type { Message } from './phrase.ts';

/** An audit event without the time, the request and the group, which are added when it is saved. */
export type AuditDraft = AuditDetails & { event: AuditEvent['event'] };

export type NoticeDraft = Message & {
  /** Whom to mention. Default: the requester and the approvers. */
  mention?: string[];
  /** Only this user sees the notice. */
  only?: string;
  /** Notices with the same key are sent only once, however often they are decided. */
  once?: string;
};

/** The time of the next step is part of `state`, so that the two are stored together. */
export type Transition<State, Effect = never> = {
  state: State;
  events?: AuditDraft[];
  notices?: NoticeDraft[];
  /** Carried out only after the state is committed, and only by the process that committed it. */
  effects?: Effect[];
};

/** Makes several decisions in turn, each on the state that the last one left. A step may decide nothing. */
export function sequence<State, Effect = never>(
  state: State,
  ...steps: ((state: State) => Transition<State, Effect> | undefined | false)[]
): Required<Transition<State, Effect>> {
  const all: Required<Transition<State, Effect>> = { state, events: [], notices: [], effects: [] };
  for (const step of steps) {
    const next = step(all.state);
    if (!next) continue;
    all.state = next.state;
    all.events.push(...(next.events ?? []));
    all.notices.push(...(next.notices ?? []));
    all.effects.push(...(next.effects ?? []));
  }
  return all;
}
