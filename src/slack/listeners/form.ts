import { setTimeout as sleep } from 'node:timers/promises';
import type { App, BlockAction, BlockButtonAction, ViewOutput } from '@slack/bolt';
import { describeFreezes, isFreezeOnCluster } from '../../core/freeze/freeze.ts';
import { locate, NO_GROUPS } from '../../core/names.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import type { FormValues } from '../../core/suggestion.ts';
import { groupMembers, poolMembers } from '../../core/target/members.ts';
import { proposeTyped } from '../../workflow/commands/propose.ts';
import { proposeReplacement } from '../../workflow/commands/replace.ts';
import { listChangeable } from '../../workflow/groups/find-resources.ts';
import { loadFreezes } from '../../workflow/records/freezes.ts';
import { admitMember } from '../../workflow/roles.ts';
import { readInFull, rowFromListing } from '../../workflow/status/rows.ts';
import { failureOf, reportFailure } from '../client.ts';
import { markup } from '../text.ts';
import { FORM, FORM_BUTTON, type FormState, INPUT, renderForm } from '../views/form.ts';
import { groupLine } from '../views/group-lines.ts';
import { poolLine } from '../views/pool-lines.ts';
import { type Asker, decline, faultRefusal, reportOpened, type Services } from './answer.ts';
import { clusterIn, errorOf, pickedIn, readForm } from './form-input.ts';

/** Slack waits 3 s for errors to show beside the fields. A refusal that takes longer comes as a message. */
const ERRORS_BY_MS = 2200;
const MOST_FREEZES = 5;

/** A form's private metadata. Each redraw needs the values that the form opened with. */
type Metadata = Asker & { values?: FormValues };

async function formState(
  { context, style }: Services,
  alias: string | undefined,
  picked: string[],
): Promise<FormState> {
  const { clusters } = context.config;
  const cluster = clusters.find((one) => one.alias === alias);
  if (!cluster) return { clusters };
  const [listing, freezes] = await Promise.all([
    listChangeable(context, cluster),
    loadFreezes(context).catch(() => []),
  ]);
  const frozen = describeFreezes(freezes.filter((freeze) => isFreezeOnCluster(freeze, cluster)))
    .slice(0, MOST_FREEZES)
    .map((text) => markup(say`🧊 ${text}`, style));
  if ('refusal' in listing)
    return { clusters, cluster: alias, lines: [...frozen, markup(listing.refusal.text, style)] };

  const locators = listing.entries.map((entry) => locate(listing.entries, entry));
  const members = locators.filter(({ label }) => picked.includes(label)).map((locator) => ({ cluster, locator }));
  const rows = await readInFull(context, groupMembers(members).map(rowFromListing));
  const sizes = rows.map((row) => groupLine(row, row.locator.label, context.clock.now()));
  const limits = poolMembers(members).map(({ locator }) => poolLine({ pool: locator.pool }, locator.label));
  const lines = locators.length
    ? [sizes.length ? 'Live min/desired/max:' : '', ...sizes, ...limits]
    : [`This cluster has no node groups. ${NO_GROUPS}`];
  return {
    clusters,
    cluster: alias,
    labels: [...new Set(locators.map(({ label }) => label))].sort(),
    lines: [...frozen, ...lines],
  };
}

/**
 * The newest redraw of each form, by view id. A redraw that AWS delayed must not overwrite the result of a later
 * action.
 */
const latestRedraws = new Map<string, object>();

async function redraw(
  services: Services,
  { id = '', hash }: { id?: string; hash?: string },
  metadata: string,
  alias: string | undefined,
  picked: string[],
) {
  const turn = {};
  latestRedraws.set(id, turn);
  const { values }: Metadata = JSON.parse(metadata);
  const view = renderForm(await formState(services, alias, picked), metadata, values);
  if (latestRedraws.get(id) !== turn) return;
  latestRedraws.delete(id);
  // With the hash, Slack rejects this update if another replica has redrawn the form since.
  await services.client.views.update({ view_id: id, hash, view }).catch((error) => {
    if (failureOf(error).error !== 'hash_conflict') reportFailure(services.options, 'updating the form', error);
  });
}

export async function openForm(
  services: Services,
  asker: Asker,
  trigger_id: string,
  values: FormValues = {},
): Promise<Refused | undefined> {
  const member = await admitMember(services.context, asker.user);
  if (member.kind === 'refused') return member;
  const { clusters } = services.context.config;
  const cluster =
    clusters.length === 1 ? clusters[0]?.alias : clusters.find(({ alias }) => alias === values.cluster)?.alias;
  const metadata = JSON.stringify({ ...asker, values } satisfies Metadata);
  try {
    // The trigger is good for 3 s, so the form opens before AWS is asked anything.
    const { view = {} } = await services.client.views.open({
      trigger_id,
      view: renderForm({ clusters, cluster, labels: values.groups }, metadata, values),
    });
    if (cluster) await redraw(services, view, metadata, cluster, values.groups ?? []);
    return undefined;
  } catch (error) {
    const failure = reportFailure(services.options, 'opening the form', error);
    return refuse(
      'no-form',
      say`Slack did not open the form (${failure.error}). Try again, or type the command: ${{ command: 'help' }}`,
    );
  }
}

async function submit({ context }: Services, { user, channel }: Asker, view: ViewOutput) {
  const read = readForm(view);
  if (read.kind === 'refused') return read;
  const { command } = read;
  return command.verb === 'replace'
    ? proposeReplacement(context, { user, channel }, command)
    : proposeTyped(context, { user, channel }, command);
}

export function listenForForm(app: App, services: Services) {
  app.action<BlockAction>(INPUT, async ({ ack, body: { view } }) => {
    await ack();
    if (view) await redraw(services, view, view.private_metadata, clusterIn(view), pickedIn(view));
  });

  app.action<BlockButtonAction>(FORM_BUTTON, async ({ ack, body, action: { value = '{}' } }) => {
    await ack();
    const asker = {
      user: body.user.id,
      channel: body.channel?.id ?? body.container.channel_id,
      responseUrl: body.response_url,
    };
    const refused = await openForm(services, asker, body.trigger_id, JSON.parse(value)).catch(
      faultRefusal(services, 'handling a click'),
    );
    if (refused) await decline(services, asker, refused);
  });

  app.view(FORM, async ({ ack, view, body }) => {
    latestRedraws.delete(view.id);
    const asker: Asker = { ...JSON.parse(view.private_metadata), user: body.user.id };
    const submitted = submit(services, asker, view).catch(faultRefusal(services, 'handling the form'));
    const refused = submitted.then((result) =>
      result.kind === 'refused' ? errorOf(services, asker.user, view, result.refusal) : undefined,
    );
    const errors = await Promise.race([refused, sleep(ERRORS_BY_MS, undefined, { ref: false })]);
    if (errors) return ack({ response_action: 'errors', errors });
    await ack();
    await reportOpened(services, asker, await submitted);
  });
}
