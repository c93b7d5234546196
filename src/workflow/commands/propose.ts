// From a proposal to a card. Commands, the form and the buttons all come through here.
import type { Refused } from '../../core/phrase.ts';
import { type Opened, openRequest } from '../card/open.ts';
import type { Context } from '../ports.ts';
import { type Caller, profileOf } from '../roles.ts';
import { type Drafted, draft, type Proposal } from './draft.ts';
import { withWorkingOffers } from './offers.ts';
import { auditRefusal, typedGroups } from './refusals.ts';
import { proposalOf, type ScaleOrUndoCommand } from './typed.ts';

/** Posts the card of a draft, or audits its refusal. `names` and `reason` are as they were typed. */
export async function openDrafted(
  context: Context,
  caller: Caller,
  drafted: Drafted,
  { names, reason, proposal }: { names: string[]; reason?: string; proposal?: Proposal },
): Promise<Opened | Refused> {
  if (drafted.kind === 'drafted') {
    const { name } = await profileOf(context, caller.user);
    return openRequest(context, drafted.request, { user: caller.user, name });
  }
  const subjects =
    drafted.members?.map(({ cluster, locator }) => ({
      cluster: cluster.alias,
      group: locator.name,
      groupShortNames: locator.shortNames,
    })) ?? typedGroups(drafted.clusters ?? [], names);
  await auditRefusal(context, caller, drafted.refusal, subjects, { reason });
  return withWorkingOffers(context, caller, drafted, proposal);
}

export const propose = async (context: Context, caller: Caller, proposal: Proposal) =>
  openDrafted(context, caller, await draft(context, caller, proposal), {
    names: proposal.target.names,
    reason: proposal.extras.reason,
    proposal,
  });

export const proposeTyped = (context: Context, caller: Caller, command: ScaleOrUndoCommand) =>
  propose(context, caller, proposalOf(context, command));
