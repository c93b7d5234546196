import type { UsersInfoResponse, WebClient } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import { oneLine } from '../core/command/text.ts';
import { clip } from '../core/phrase.ts';
import type { Directory } from '../workflow/ports.ts';
import { reportFailure, type SlackOptions, type Workspace } from './client.ts';

/** Cached for 50 s, so that an answer is at most a minute old even after a slow look-up. */
const TTL_MS = 50_000;

function isFullMember(user: UsersInfoResponse['user'], { teamId, enterpriseId }: Workspace): boolean {
  if (!user || user.deleted || user.is_bot || user.is_restricted || user.is_ultra_restricted || user.is_stranger)
    return false;
  // On Enterprise Grid a person's own team may be another workspace of the organisation.
  const grid = user.enterprise_user;
  return (
    user.team_id === teamId ||
    (enterpriseId !== undefined && grid?.enterprise_id === enterpriseId && grid.teams?.includes(teamId) === true)
  );
}

/** `workspace` gives nothing until Slack has confirmed the token, and until then nobody can be looked up. */
export function slackDirectory(
  client: WebClient,
  workspace: () => Workspace | undefined,
  options: SlackOptions,
): Directory {
  /** Callers who ask at the same time share one look-up. A failure is not cached, and no old answer stands in for it. */
  function cached<T extends object>(ttl: number, lookUp: (id: string) => Promise<T>) {
    const fetchMethod = (id: string) =>
      lookUp(id).catch((error) => {
        throw new Error(`${id}: ${reportFailure(options, `looking up ${id}`, error).error}`);
      });
    const cache = new LRUCache<string, T>({ max: 5000, ttl, fetchMethod });
    return (id: string) => cache.forceFetch(id);
  }

  const person = cached(TTL_MS, async (id) => {
    const known = workspace();
    if (!known) throw new Error('Slack has not confirmed the token');
    const { user } = await client.users.info({ user: id });
    const name = user?.real_name || user?.profile?.display_name || user?.name;
    return {
      isFullMember: isFullMember(user, known),
      profile: { name: name && clip(oneLine(name), 100), zone: user?.tz },
    };
  });
  return {
    isFullMember: async (user) => (await person(user)).isFullMember,
    profileOf: async (user) => (await person(user)).profile,
    // The workflow caches user group members in the store for all replicas, so 2 s is enough here.
    membersOf: cached(2000, async (usergroup) => (await client.usergroups.users.list({ usergroup })).users ?? []),
  };
}
