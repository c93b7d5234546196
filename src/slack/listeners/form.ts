import { setTimeout as sleep } from 'node:timers/promises';
import type { App, BlockAction, ViewOutput } from '@slack/bolt';
import type { Command } from '../../core/command/command.ts';
import { oneLine, wordsOf } from '../../core/command/tidy.ts';
import { readValues, splitNames } from '../../core/command/values.ts';
import { locate, NO_GROUPS } from '../../core/names.ts';
import { plain, type Refusal, type Refused, refuse, say } from '../../core/phrase.ts';
import { FIELDS } from '../../core/sizes.ts';
import { listGroups } from '../../workflow/lookup.ts';
import { scale } from '../../workflow/propose.ts';
import { undo } from '../../workflow/revisit.ts';
import { admitMember } from '../../workflow/roles.ts';
import { readRows } from '../../workflow/status.ts';
import { reportFailure } from '../client.ts';
import { markup } from '../text.ts';
import { FORM, type FormState, groupsBlockId, INPUT, renderForm } from '../views/form.ts';
import { type Asker, apology, type Desk, decline } from './answer.ts';

/** Slack waits 3 s for errors to show beside the fields. A refusal that takes longer comes as a message. */
const ERRORS_BY_MS = 2200;

const fieldOf = (view: ViewOutput, id: string) => view.state.values[id]?.[INPUT];
const clusterOf = (view: ViewOutput) => fieldOf(view, 'cluster')?.selected_option?.value;
const pickedOf = (view: ViewOutput) =>
  fieldOf(view, groupsBlockId(clusterOf(view) ?? ''))?.selected_options?.map(({ value }) => value) ?? [];

async function formState({ context, style }: Desk, alias: string | undefined, picked: string[]): Promise<FormState> {
  const { clusters } = context.config;
  const cluster = clusters.find((one) => one.alias === alias);
  if (!cluster) return { clusters };
  const listing = await listGroups(context, cluster);
  if (listing.kind === 'refused') return { clusters, cluster: alias, problem: markup(listing.refusal.text, style) };

  const locators = listing.entries.map((entry) => locate(listing.entries, entry));
  const rows = await readRows(
    context,
    cluster,
    locators.filter(({ label }) => picked.includes(label)),
  );
  const problem = locators.length ? undefined : `This cluster has no node groups. ${NO_GROUPS}`;
  return { clusters, cluster: alias, labels: locators.map(({ label }) => label).sort(), rows, problem };
}

async function redraw(
  desk: Desk,
  view: { id?: string; hash?: string },
  metadata: string,
  alias: string | undefined,
  picked: string[],
) {
  const form = renderForm(await formState(desk, alias, picked), metadata);
  await desk.client.views
    .update({ view_id: view.id ?? '', view: form })
    .catch((error) => reportFailure(desk.options, 'updating the form', error));
}

export async function openForm(desk: Desk, asker: Asker, trigger_id: string): Promise<Refused | undefined> {
  const member = await admitMember(desk.context, asker.user);
  if (member.kind === 'refused') return member;
  const { clusters } = desk.context.config;
  const cluster = clusters.length === 1 ? clusters[0]?.alias : undefined;
  const metadata = JSON.stringify(asker);
  try {
    // The trigger is good for 3 s, so the form opens before AWS is asked anything.
    const { view = {} } = await desk.client.views.open({
      trigger_id,
      view: renderForm({ clusters, cluster }, metadata),
    });
    if (cluster) await redraw(desk, view, metadata, cluster, []);
    return undefined;
  } catch (error) {
    const failure = reportFailure(desk.options, 'opening the form', error);
    return refuse(
      'no-form',
      say`Slack did not open the form (${failure.error}). Try again, or type the command: ${{ command: 'help' }}`,
    );
  }
}

function readForm(
  view: ViewOutput,
): { kind: 'command'; command: Extract<Command, { verb: 'scale' | 'undo' }> } | Refused {
  const typed = (id: string) => oneLine(fieldOf(view, id)?.value ?? '') || undefined;
  /** Tidied as it would be in a command, where `lead` comes before it. */
  const tidied = (id: string, lead = `${id}=`) =>
    typed(id) &&
    wordsOf(lead + typed(id))
      .join(' ')
      .slice(lead.length);
  const settings = Object.fromEntries([...FIELDS, 'for'].map((id) => [id, tidied(id)]));
  const values = readValues({ ...settings, reason: typed('reason') });
  if (values.kind === 'refused') return values;

  const target = {
    cluster: clusterOf(view) ?? '',
    names: [...pickedOf(view), ...splitNames(tidied('pattern', 'cluster/') ?? '')],
  };
  if (!target.names.length) return refuse('missing-target', say`Pick a group, or give a pattern.`);
  const [filled] = Object.keys(values.sizes);
  if (fieldOf(view, 'undo')?.selected_options?.length) {
    const extra = filled ?? (values.extras.forMs && 'for');
    if (extra)
      return refuse('undo-with-sizes', say`Undo works out the sizes itself. Clear this field, or untick undo.`, extra);
    return { kind: 'command', command: { verb: 'undo', target, ...values.extras } };
  }
  if (!filled) return refuse('missing-size', say`Fill in at least one of min, desired and max.`, 'max');
  return { kind: 'command', command: { verb: 'scale', target, sizes: values.sizes, ...values.extras } };
}

async function submit({ context }: Desk, asker: Asker, view: ViewOutput) {
  const read = readForm(view);
  if (read.kind === 'refused') return read;
  return read.command.verb === 'scale' ? scale(context, asker, read.command) : undo(context, asker, read.command);
}

/** A mention or a link would be a bare id beside a field. A field's own refusal has none in its first line. */
function errorOf({ text, field }: Refusal, command: string): string | undefined {
  const words = plain(text, command);
  if (text.every((part) => typeof part === 'string' || 'command' in part)) return words;
  return field && words.split('\n')[0];
}

export function listenForForm(app: App, desk: Desk) {
  app.action<BlockAction>(INPUT, async ({ ack, body: { view } }) => {
    await ack();
    if (view) await redraw(desk, view, view.private_metadata, clusterOf(view), pickedOf(view));
  });

  app.view(FORM, async ({ ack, view, body }) => {
    const asker: Asker = { ...JSON.parse(view.private_metadata), user: body.user.id };
    const submitted = submit(desk, asker, view).catch(apology(desk, 'handling the form'));
    const early = await Promise.race([submitted, sleep(ERRORS_BY_MS, undefined, { ref: false })]);
    const refusal = early?.kind === 'refused' ? early.refusal : undefined;
    const error = refusal && errorOf(refusal, desk.style.command);
    if (error) {
      const picker = groupsBlockId(clusterOf(view) ?? '');
      const usesPicker = fieldOf(view, picker) && !fieldOf(view, 'pattern')?.value;
      const field = refusal.field ?? (usesPicker ? picker : 'pattern');
      return ack({ response_action: 'errors', errors: { [field]: error } });
    }
    await ack();
    const result = await submitted;
    if (result.kind === 'refused') await decline(desk, asker, result);
  });
}
