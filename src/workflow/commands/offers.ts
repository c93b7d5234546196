// A command is offered only once it has been tried, as the person would send it, against AWS and the policy.

import { formatCommand } from '../../core/command/command.ts';
import { formatDuration } from '../../core/duration.ts';
import { type Phrase, plainText, type Refusal, type Refused, say } from '../../core/phrase.ts';
import { breaksConstraint, type Constraint, type Understood } from '../../core/suggestion.ts';
import type { Context } from '../ports.ts';
import type { Caller } from '../roles.ts';
import { readTyped } from './bare-group.ts';
import { draft, type Proposal } from './draft.ts';
import { withForm } from './form-offer.ts';
import { proposalOf } from './typed.ts';

/** A suggested command corrects at most this many mistakes in a row. */
const MOST_STEPS = 4;

/** A command that is `unmeant` would work, but would do what the text did not ask for. */
type Trial = 'works' | 'unmeant' | Refusal;

async function tryCommand(context: Context, caller: Caller, text: string, constraint?: Constraint): Promise<Trial> {
  const parsed = await readTyped(context, caller, text);
  if (parsed.kind === 'refused') return parsed.refusal;
  const { command } = parsed;
  if (command.verb !== 'scale' && command.verb !== 'undo') return 'works';
  const drafted = await draft(context, caller, proposalOf(context, command));
  if (drafted.kind === 'refused') return drafted.refusal;
  return drafted.request.changes.some(({ preview }) => breaksConstraint(preview, constraint)) ? 'unmeant' : 'works';
}

async function tryOffers(
  context: Context,
  caller: Caller,
  refusal: Refusal,
  steps: number,
  inherited?: Constraint,
): Promise<Refusal> {
  const { offer } = refusal;
  if (!offer || !steps) return { ...refusal, offer: undefined };
  const constraint = inherited ?? offer.constraint;
  const trials = await Promise.all(offer.commands.map((command) => tryCommand(context, caller, command, constraint)));
  const working = offer.commands.filter((_, index) => trials[index] === 'works');
  if (working.length) return { ...refusal, offer: { ...offer, commands: working } };

  const obstacles = trials.filter((trial) => typeof trial === 'object');
  const mended = await Promise.all(
    obstacles.map((obstacle) => tryOffers(context, caller, obstacle, steps - 1, constraint)),
  );
  const next = mended.find((one) => one.offer) ?? mended[0];
  // If one reading was not meant, the obstacle to another reading is beside the point.
  if (!next || (!next.offer && trials.includes('unmeant'))) return { ...refusal, offer: undefined };
  const commands = mended.flatMap((one) => (plainText(one.text) === plainText(next.text) && one.offer?.commands) || []);
  const guess: Phrase = offer.lead.endsWith('?') ? [` ${offer.lead}`] : [];
  return {
    ...refusal,
    text: say`${refusal.text}${guess}\n${next.text}`,
    offer: next.offer && { ...next.offer, commands },
  };
}

/** The form lists the real names, so it helps when a name was not found. It cannot get past a policy. */
function understoodOf({ code }: Refusal, { verb, target, sizes, extras, button }: Proposal): Understood | undefined {
  const isNameUnknown = ['unknown-cluster', 'unknown-group', 'ambiguous-group'].includes(code);
  if (!isNameUnknown || button || (verb !== 'scale' && verb !== 'undo')) return undefined;
  const { forMs, remove, drain, at, until, reason } = extras;
  const settings = {
    ...sizes,
    at,
    until,
    reason,
    remove: remove?.join(','),
    for: forMs ? formatDuration(forMs) : undefined,
    drain: drain === false ? 'no' : undefined,
  };
  return { typed: formatCommand(verb, target, sizes, extras), verb, target, settings };
}

/**
 * Keeps the suggested commands that work. If none does, corrects the next mistake too, or names the obstacle instead.
 * Text that was only partly understood, and is left with no command, gets the form.
 */
export async function withWorkingOffers(
  context: Context,
  caller: Caller,
  { refusal }: Refused,
  proposal?: Proposal,
): Promise<Refused> {
  const tried = await tryOffers(context, caller, refusal, MOST_STEPS);
  const { offer, understood = proposal && understoodOf(refusal, proposal) } = tried;
  return {
    kind: 'refused',
    refusal: offer || !understood ? tried : await withForm(context, caller, tried, understood),
  };
}
