// Turns a submitted form into a command, and a refusal into an error beside a field.
import type { ViewOutput } from '@slack/bolt';
import { isUserGroup } from '../../core/cluster/cluster.ts';
import { SIZE_KEYS } from '../../core/command/arguments.ts';
import { formatInZone, formatMoment } from '../../core/command/moment.ts';
import { readNodes } from '../../core/command/nodes.ts';
import { oneLine } from '../../core/command/text.ts';
import { wordsOf } from '../../core/command/tidy.ts';
import { readValues, splitNames } from '../../core/command/values.ts';
import { type Part, plainText, type Refusal, type Refused, refusalText, refuse, say } from '../../core/phrase.ts';
import type { ReplaceCommand } from '../../workflow/commands/replace.ts';
import type { ScaleOrUndoCommand } from '../../workflow/commands/typed.ts';
import { profileOf } from '../../workflow/roles.ts';
import { groupsBlockId, INPUT, LABELS } from '../views/form.ts';
import type { Services } from './answer.ts';

const fieldOf = (view: ViewOutput, id: string) => view.state.values[id]?.[INPUT];
const isTicked = (view: ViewOutput, id: string) => Boolean(fieldOf(view, id)?.selected_options?.length);

export const clusterIn = (view: ViewOutput) => fieldOf(view, 'cluster')?.selected_option?.value;
export const pickedIn = (view: ViewOutput) =>
  fieldOf(view, groupsBlockId(clusterIn(view) ?? ''))?.selected_options?.map(({ value }) => value) ?? [];

type FormCommand = { kind: 'command'; command: ScaleOrUndoCommand | ReplaceCommand } | Refused;

function isFilled(view: ViewOutput, id: string) {
  const { value, selected_date_time } = fieldOf(view, id) ?? {};
  return Boolean(value?.trim() || selected_date_time) || isTicked(view, id);
}

function readReplacement(view: ViewOutput, nodes: string, reason?: string): FormCommand {
  const extra = [...Object.keys(LABELS), 'undo'].find(
    (id) => id !== 'replace' && id !== 'reason' && isFilled(view, id),
  );
  if (extra)
    return refuse(
      'unknown-key',
      say`Replacing nodes takes only a reason. Clear this field, or “${LABELS.replace}”.`,
      extra,
    );
  const named = readNodes([`${clusterIn(view)}/`, ...wordsOf(nodes)]);
  if ('refusal' in named) return named;
  return { kind: 'command', command: { verb: 'replace', ...named, reason } };
}

export function readForm(view: ViewOutput): FormCommand {
  const typed = (id: string) => oneLine(fieldOf(view, id)?.value ?? '') || undefined;
  /** Normalises a field's text as if it were typed in a command after `lead`. */
  const tidied = (id: string, lead = `${id}=`) =>
    typed(id) &&
    wordsOf(lead + typed(id))
      .join(' ')
      .slice(lead.length);
  const moment = (id: string) => {
    const seconds = fieldOf(view, id)?.selected_date_time;
    return seconds ? formatMoment(seconds * 1000) : undefined;
  };
  const values = readValues({
    ...Object.fromEntries([...SIZE_KEYS, 'for'].map((id) => [id, tidied(id)])),
    at: moment('at'),
    until: moment('until'),
    remove: typed('remove')?.replace(/[\s,]+/g, ','),
    drain: isTicked(view, 'drain') ? 'no' : undefined,
    reason: typed('reason'),
  });
  if (values.kind === 'refused') return values;

  const { sizes, extras } = values;
  const toReplace = typed('replace');
  if (toReplace) return readReplacement(view, toReplace, extras.reason);
  const target = {
    cluster: clusterIn(view) ?? '',
    names: [...pickedIn(view), ...splitNames(tidied('pattern', 'cluster/') ?? '')],
  };
  if (!target.names.length) return refuse('missing-target', say`Pick a group, or give a pattern.`);
  const filled = Object.keys(sizes)[0] ?? (extras.remove && 'remove');
  if (isTicked(view, 'undo')) {
    const extra = filled ?? (extras.forMs ? 'for' : (['at', 'until'] as const).find((key) => extras[key]));
    if (extra)
      return refuse('undo-with-sizes', say`Undo works this out itself. Clear this field, or untick undo.`, extra);
    return { kind: 'command', command: { verb: 'undo', target, ...extras } };
  }
  if (!filled)
    return refuse(
      'missing-size',
      say`Fill in at least one of Min, Desired and Max${view.state.values.cpu ? ', or a limit' : ''}.`,
      'max',
    );
  return { kind: 'command', command: { verb: 'scale', target, sizes, ...extras } };
}

/** Matches quoted text, which is a person's own, or else a key with the character after it. */
const KEY = new RegExp(`".*"|“.*”|(?<![\\w=/-])(${Object.keys(LABELS).join('|')})=(\\S?)`, 'g');

/** A form has labels where a command has keys: `for=6` is For how long: 6, and the field's own examples lose their key. */
function inLabels(text: string, field?: string): string {
  return text.replace(KEY, (found, key: keyof typeof LABELS | undefined, next: string, at: number) => {
    if (!key) return found;
    if (!/[\w+-]/.test(next)) return `“${LABELS[key]}”${next}`;
    return at > 0 && key === field ? next : `${LABELS[key]}: ${next}`;
  });
}

/** Beside a field there are no mentions or links. The form stays open for every refusal, so that nothing typed is lost. */
export async function errorOf(
  { context, style }: Services,
  user: string,
  view: ViewOutput,
  refusal: Refusal,
): Promise<Record<string, string>> {
  const { zone } = await profileOf(context, user);
  const picked = ['at', 'until']
    .flatMap((id) => fieldOf(view, id)?.selected_date_time ?? [])
    .map((seconds) => seconds * 1000);
  const inOwnZone = (text: string) =>
    picked.reduce((sofar, ms) => sofar.replaceAll(formatMoment(ms), formatInZone(ms, zone)), text);
  const write = async (part: Part) => {
    if (typeof part === 'string') return inOwnZone(inLabels(part, refusal.field));
    if ('time' in part) return formatInZone(part.time, zone);
    if ('channel' in part) return 'another channel';
    if (!('person' in part)) return inOwnZone(plainText([part], style.command));
    return (!isUserGroup(part.person) && (await profileOf(context, part.person)).name) || 'a group of people';
  };
  const words = (await Promise.all(refusalText(refusal).map(write))).join('').replace(/\nAsk .*/, '');
  const picker = groupsBlockId(clusterIn(view) ?? '');
  const fallback = fieldOf(view, picker) && !fieldOf(view, 'pattern')?.value ? picker : 'pattern';
  const named = refusal.field && view.state.values[refusal.field] ? refusal.field : undefined;
  const isAboutReplacement = isFilled(view, 'replace') && named !== 'reason' && !(named && isFilled(view, named));
  return { [isAboutReplacement ? 'replace' : (named ?? fallback)]: words.replaceAll('\n', ' ') };
}
