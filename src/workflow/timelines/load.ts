// Reading a resource's timeline, to plan a change against it.

import type { Schedules } from '../../core/approval/schedule.ts';
import { startsOn } from '../../core/preview/start.ts';
import type { Request } from '../../core/request/request.ts';
import { hasStartTime } from '../../core/request/timing.ts';
import type { Tracks } from '../../core/timeline/timeline.ts';
import { load } from '../engine/kind.ts';
import { migrateTimersOn } from '../migration/migrate.ts';
import type { Context } from '../ports.ts';
import { loadScheduled } from '../records/queries.ts';
import { TIMELINES } from '../records/timelines.ts';

const MOST_STARTS = 100;

export async function loadTracks(context: Context, resourceId: string): Promise<Tracks> {
  await migrateTimersOn(context, resourceId);
  return (await load(context, TIMELINES, resourceId))?.tracks ?? {};
}

export const loadStarts = async (context: Context, resourceId: string) =>
  startsOn(await loadScheduled(context, resourceId, MOST_STARTS), resourceId);

/** Only a request with a start time needs to know the other starts. */
export async function loadSchedules(context: Context, request: Request, changes = request.changes): Promise<Schedules> {
  const schedules = (hasStartTime(request) ? changes : []).map(async ({ resource: { id } }) => {
    const [tracks, starts] = await Promise.all([loadTracks(context, id), loadStarts(context, id)]);
    return [id, { tracks, starts }] as const;
  });
  return new Map(await Promise.all(schedules));
}
