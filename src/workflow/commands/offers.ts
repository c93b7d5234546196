// A command is offered only once it has been tried, as the person would send it, against AWS and the policy.
import { parseCommand } from '../../core/command/parse.ts';
import { type Phrase, type Refusal, type Refused, say } from '../../core/phrase.ts';
import type { Context } from '../ports.ts';
import type { Caller } from '../roles.ts';
import { draft } from './draft.ts';
import { proposalOf } from './typed.ts';

/** A suggested command corrects at most this many mistakes in a row. */
const MOST_STEPS = 4;

export const parseTyped = ({ config }: Context, text: string) =>
  parseCommand(
    text,
    config.clusters.flatMap(({ alias, name }) => [alias, name]),
  );

async function obstacleTo(context: Context, caller: Caller, text: string): Promise<Refusal | undefined> {
  const parsed = parseTyped(context, text);
  if (parsed.kind === 'refused') return parsed.refusal;
  const { command } = parsed;
  if (command.verb !== 'scale' && command.verb !== 'undo') return undefined;
  const drafted = await draft(context, caller, proposalOf(context, command));
  return drafted.kind === 'refused' ? drafted.refusal : undefined;
}

async function tryOffers(context: Context, caller: Caller, refusal: Refusal, steps: number): Promise<Refusal> {
  const { offer } = refusal;
  if (!offer || !steps) return { ...refusal, offer: undefined };
  const obstacles = await Promise.all(offer.commands.map((command) => obstacleTo(context, caller, command)));
  const working = offer.commands.filter((_, index) => !obstacles[index]);
  const [obstacle] = obstacles;
  if (working.length || !obstacle) return { ...refusal, offer: { ...offer, commands: working } };

  const next = await tryOffers(context, caller, obstacle, steps - 1);
  const guess: Phrase = offer.lead.endsWith('?') ? [` ${offer.lead}`] : [];
  return { ...refusal, text: say`${refusal.text}${guess}\n${next.text}`, offer: next.offer };
}

/**
 * Keeps the suggested commands that work. If none does, corrects the next mistake too, or names the obstacle instead.
 */
export const withWorkingOffers = async (context: Context, caller: Caller, { refusal }: Refused): Promise<Refused> => ({
  kind: 'refused',
  refusal: await tryOffers(context, caller, refusal, MOST_STEPS),
});
