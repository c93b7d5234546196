import { z } from 'zod';
import { type ReasonCode, reasonCodeSchema } from './reason-codes.ts';
import type { Constraint, FormValues, Understood } from './suggestion.ts';

export const cardRefSchema = z.object({ channel: z.string(), ts: z.string().optional() });
export type CardRef = z.infer<typeof cardRefSchema>;

const partSchema = z.union([
  z.string(),
  z.object({ person: z.string() }),
  z.object({ channel: z.string() }),
  z.object({ command: z.string() }),
  z.object({ literal: z.string() }),
  z.object({ time: z.number() }),
  z.object({ link: z.string(), label: z.string() }),
  z.object({ card: cardRefSchema }),
]);
export type Part = z.infer<typeof partSchema>;

/**
 * A sentence for people. Its strings are always plain text, whoever wrote them; mentions, links and commands are
 * parts of their own. That is what keeps a typed `<!channel>` from ever becoming one.
 */
export type Phrase = Part[];

export const messageSchema = z.object({ code: reasonCodeSchema, text: z.array(partSchema) });
export type Message = z.infer<typeof messageSchema>;

/** Commands that may be what was meant. They are kept apart from the text, so that they can be tried before they are shown. */
type Offer = { lead: string; commands: string[]; constraint?: Constraint };

/**
 * An expected "no". `field` names the input at fault, for the form. If no command can be offered, what was `understood`
 * becomes the `form` that the answer's button opens.
 */
export type Refusal = Message & { field?: string; offer?: Offer; understood?: Understood; form?: FormValues };
export type Refused = { kind: 'refused'; refusal: Refusal };

export function say(strings: TemplateStringsArray, ...values: (Part | Phrase | number)[]): Phrase {
  const parts = strings.flatMap((text, index) => [text, values[index] ?? ''].flat());
  const phrase: Phrase = [];
  for (const part of parts) {
    const last = phrase.at(-1);
    if (typeof part === 'object') phrase.push(part);
    else if (typeof last === 'string') phrase[phrase.length - 1] = last + part;
    else if (part !== '') phrase.push(String(part));
  }
  return phrase;
}

export const refuse = (code: ReasonCode, text: Phrase, field?: string): Refused => ({
  kind: 'refused',
  refusal: { code, text, field },
});

export const join = (phrases: Phrase[], separator: string): Phrase =>
  phrases.flatMap((phrase, index) => (index ? [separator, ...phrase] : phrase));

export const withOffer = ({ refusal }: Refused, lead: string, ...commands: string[]): Refused => ({
  kind: 'refused',
  refusal: { ...refusal, offer: { lead, commands } },
});

/** A refusal as people read it: the fact, then what it offers. */
export function refusalText({ text, offer }: Refusal): Phrase {
  const commands = offer?.commands.map((command) => [{ command }]) ?? [];
  return offer && commands.length ? say`${text} ${offer.lead} ${join(commands, ' or ')}` : text;
}

const MOST_PEOPLE = 20;

export function mentionPeople(ids: string[]): Phrase {
  const named = ids.slice(0, MOST_PEOPLE).map((person) => [{ person }]);
  return say`${join(named, ', ')}${ids.length > MOST_PEOPLE ? ` and ${ids.length - MOST_PEOPLE} more` : ''}`;
}

export const clip = (text: string, limit: number) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** Up to `limit` names, and how many more there are. */
export function listSome(names: string[], limit: number): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : '';
  return names.slice(0, limit).join(', ') + more;
}

export function plainText(phrase: Phrase, slashCommand = ''): string {
  const write = (part: Part) => {
    if (typeof part === 'string') return part;
    if ('person' in part) return `@${part.person}`;
    if ('channel' in part) return `#${part.channel}`;
    if ('command' in part) return `${slashCommand} ${part.command}`.trim();
    if ('literal' in part) return part.literal;
    if ('link' in part) return part.label;
    if ('time' in part) return `${new Date(part.time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
    return 'its card';
  };
  return phrase.map(write).join('');
}
