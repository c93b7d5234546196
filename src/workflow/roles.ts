// Checks which roles a user has. A failed look-up always refuses.
import type { Admitted, Role } from '../core/approval/permissions.ts';
import { type Cluster, isUserGroup } from '../core/cluster/cluster.ts';
import { askApprovers, channelRefusal, readOnlyRefusal } from '../core/cluster/policy.ts';
import { mentionPeople, type Phrase, type Refused, refuse, say } from '../core/phrase.ts';
import type { ReasonCode } from '../core/reason-codes.ts';
import type { Context, Profile } from './ports.ts';
import { membersOf } from './user-groups.ts';

export type Caller = { user: string; channel: string };

function lookupFailed(context: Context, error: unknown): Refused {
  context.observer.fault(error, 'looking up a member');
  const cause = error instanceof Error ? error.message : 'no answer';
  return refuse(
    'lookup-failed',
    say`I could not check with Slack who is allowed (${cause}), so I did nothing. Try again in a moment.`,
  );
}

export async function admitMember(context: Context, user: string): Promise<Admitted | Refused> {
  try {
    if (await context.directory.isFullMember(user)) return { kind: 'admitted' };
  } catch (error) {
    return lookupFailed(context, error);
  }
  return refuse(
    'not-member',
    say`Only full members of this workspace can do that, not guests or people from another organisation.`,
  );
}

async function admit(
  context: Context,
  user: string,
  list: string[],
  code: ReasonCode,
  text: Phrase,
): Promise<Admitted | Refused> {
  const member = await admitMember(context, user);
  if (member.kind === 'refused') return member;
  if (list.includes(user)) return { kind: 'admitted', via: user };

  const groups = list.filter(isUserGroup);
  const results = await Promise.allSettled(groups.map((group) => membersOf(context, group)));
  const via = groups[results.findIndex((result) => result.status === 'fulfilled' && result.value.includes(user))];
  if (via) return { kind: 'admitted', via };
  const failure = results.find((result) => result.status === 'rejected');
  return failure ? lookupFailed(context, failure.reason) : refuse(code, text);
}

export const admitApprover = (context: Context, { alias, policy }: Cluster, user: string) =>
  admit(
    context,
    user,
    policy.approvers,
    'not-approver',
    say`Only an approver of ${alias} can do that (approvers). ${askApprovers(policy)}`,
  );

export function admitResponder(context: Context, { alias, policy }: Cluster, user: string) {
  const responders = policy.emergency?.responders ?? [];
  const text = say`Only an emergency responder of ${alias} can do that: ${mentionPeople(responders)}. ${askApprovers(policy)}`;
  return admit(context, user, responders, 'not-responder', text);
}

export const admitAs = (context: Context, role: Role, cluster: Cluster, user: string) =>
  role === 'member'
    ? admitMember(context, user)
    : (role === 'approver' ? admitApprover : admitResponder)(context, cluster, user);

export async function admitRequester(
  context: Context,
  cluster: Cluster,
  { user, channel }: Caller,
): Promise<Admitted | Refused> {
  const { requesters } = cluster.policy;
  const text = say`${{ person: user }} may not request changes to ${cluster.alias} (requesters). Ask ${mentionPeople(requesters ?? [])}.`;
  const admitted = await (requesters
    ? admit(context, user, requesters, 'not-requester', text)
    : admitMember(context, user));
  const refusal = admitted.kind === 'admitted' && (readOnlyRefusal(cluster) ?? channelRefusal(cluster, channel));
  return refusal ? { kind: 'refused', refusal } : admitted;
}

/** Returns an empty profile if Slack fails, so use it only where the name and time zone are optional. */
export const profileOf = ({ directory }: Context, user: string): Promise<Profile> =>
  directory.profileOf(user).catch(() => ({}));
