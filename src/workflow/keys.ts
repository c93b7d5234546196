// Every name under which something is stored, and which locks and indexes a request belongs in.
import { HOUR } from '../core/duration.ts';
import { anySent, approvedAt, holdsLock, type Lane, type Request } from '../core/request/request.ts';
import type { Commit } from './ports.ts';

export const records = { request: (id: string) => `request:${id}`, freezes: 'freezes' };

export const locks = {
  group: (arn: string) => `group:${arn}`,
  emergency: (arn: string) => `emergency:${arn}`,
  twin: (fingerprint: string) => `twin:${fingerprint}`,
};

export const indexes = {
  due: (lane: Lane) => `due:${lane}`,
  open: (arn?: string) => (arn ? `open:${arn}` : 'open'),
  owing: (arn?: string) => (arn ? `owing:${arn}` : 'owing'),
  history: (place?: string, groupName?: string) => ['history', place, groupName].filter(Boolean).join(':'),
  by: (user: string) => `by:${user}`,
  locking: 'locking',
};

export const EMERGENCY_INTERVAL = HOUR;
const HISTORY_LENGTH = 100;

export function locksOf(request: Request): { name: string; ttlMs?: number }[] {
  const { state, changes } = request;
  const isUnderWay = state === 'applying' || state === 'done';
  const held = isUnderWay ? changes.filter(({ run, restore }) => holdsLock(run) || holdsLock(restore?.run)) : [];
  // Until something is sent the request can return to pending, so it keeps its claim to being the open one.
  const isOpen = state === 'pending' || (state === 'applying' && !anySent(request));
  const spendsEmergency = request.emergency && (state === 'applying' || anySent(request));
  return [
    ...held.map(({ group }) => ({ name: locks.group(group.arn) })),
    ...(isOpen ? [{ name: locks.twin(request.fingerprint) }] : []),
    ...(spendsEmergency
      ? changes.map(({ group }) => ({ name: locks.emergency(group.arn), ttlMs: EMERGENCY_INTERVAL }))
      : []),
  ];
}

export function indexesOf(request: Request): NonNullable<Commit['add']> {
  const { id: member, place, changes, createdAt } = request;
  const entries: NonNullable<Commit['add']> = [];
  const put = (names: string[], score: number, keep?: number) =>
    entries.push(...names.map((index) => ({ index, member, score, keep })));

  put([indexes.by(request.requester)], createdAt, HISTORY_LENGTH);
  if (request.state === 'pending')
    put([indexes.open(), ...changes.map(({ group }) => indexes.open(group.arn))], createdAt);
  if (anySent(request)) {
    const groups = changes.map(({ group }) => indexes.history(place, group.name));
    put([indexes.history(), indexes.history(place), ...groups], approvedAt(request), HISTORY_LENGTH);
  }
  const owing = changes.filter(({ restore }) => restore?.owed.length).map(({ group }) => indexes.owing(group.arn));
  if (owing.length) put([indexes.owing(), ...owing], createdAt);
  if (locksOf(request).some(({ name }) => name.startsWith(locks.group('')))) put([indexes.locking], createdAt);
  return entries;
}
