import type { UsersInfoResponse, WebClient } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import type { Directory } from '../workflow/ports.ts';
import { reportFailure, type SlackOptions, type Workspace } from './client.ts';

/** With the time that a look-up itself may take, an answer is never more than a minute old. */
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

export function slackDirectory(client: WebClient, workspace: Workspace, options: SlackOptions): Directory {
  /** Callers who ask at the same time share one look-up. A failure is not cached, and no old answer stands in for it. */
  function cached<T extends object | boolean>(lookUp: (id: string) => Promise<T>) {
    const fetchMethod = (id: string) =>
      lookUp(id).catch((error) => {
        throw new Error(`${id}: ${reportFailure(options, `looking up ${id}`, error).error}`);
      });
    const cache = new LRUCache<string, T>({ max: 5000, ttl: TTL_MS, fetchMethod });
    return (id: string) => cache.forceFetch(id);
  }

  return {
    isFullMember: cached(async (user) => isFullMember((await client.users.info({ user })).user, workspace)),
    membersOf: cached(async (usergroup) => (await client.usergroups.users.list({ usergroup })).users ?? []),
  };
}
