// What the channel hears besides the edits of the night's message. Each topic is told once for each sleep or wake.
import type { Cluster } from '../cluster/cluster.ts';
import { MINUTE } from '../duration.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { isTemporary } from '../reasons.ts';
import { formatSizes } from '../sizes.ts';
import { groupDueAt, type Sleep, type SleepGroup, type SleepNotice, wakingGroups } from './sleep.ts';

/** How long a wake may wait for AWS, and then for its nodes, before that counts as a failure. */
const TIME_TO_WRITE = 5 * MINUTE;
const TIME_FOR_NODES = 10 * MINUTE;

const HOLDS: ReasonCode[] = ['frozen', 'read-only'];
/** These usually pass by themselves, though they are no obstacle that approved work waits out. */
const DELAYS: ReasonCode[] = ['short', 'not-joined', 'unanswered'];
const FAILED_SLEEPS: ReasonCode[] = ['refused', 'update-failed', 'wrong-account'];

type Topic = SleepNotice & { topic: string };
type Input = { sleep: Sleep; approvers: string[]; now: number };

const FAILED = 'failed ';

/** What the last try found. While the next one is due or under way, it may be out of date. */
function latestNote(sleep: Sleep, group: SleepGroup, now: number): Message | undefined {
  const { attempt, ref, note } = group;
  if (groupDueAt(sleep, group) <= now || attempt?.state === 'ready') return undefined;
  if (!attempt) return note;
  const text = say`AWS has yet to confirm a write to ${title(ref)}.`;
  return now < attempt.write.sentAt + TIME_TO_WRITE ? undefined : { code: 'slow', text };
}

function wakeTopic(group: SleepGroup, { sleep, approvers, now }: Input): Topic | undefined {
  const note = latestNote(sleep, group, now);
  if (!note || note.code === 'checking') return undefined;
  if (HOLDS.includes(note.code)) return { topic: note.code, place: 'channel', text: say`🧊 ${note.text}` };
  const patience = group.saved || group.attempt ? TIME_TO_WRITE : TIME_FOR_NODES;
  const isDelay = isTemporary(note) || DELAYS.includes(note.code);
  if (isDelay && now < group.since + patience) return undefined;
  const next = group.saved
    ? `I keep trying to set ${group.ref.label} to ${formatSizes(group.saved)}.`
    : 'I keep counting.';
  const text = say`🔴 ${sleep.cluster} is not fully awake. ${note.text} ${next}`;
  return { topic: `${FAILED}${isDelay ? 'late' : note.code}`, place: 'channel', text, mention: approvers };
}

function topicOf(group: SleepGroup, input: Input): Topic | undefined {
  const { sleep, approvers } = input;
  const { ref, saved, note, spared, state, told } = group;
  if (!sleep.settings) {
    const text = say`🔴 ${title(ref)} is asleep, and its cluster has left my config, so I cannot wake it. Put the cluster back, or set the group to ${formatSizes(saved ?? {})} (min/desired/max) yourself.`;
    return { topic: 'unconfigured', place: 'channel', text };
  }
  if (wakingGroups(sleep).includes(group)) return wakeTopic(group, input);
  if (state === 'lost' && spared) return { topic: 'lost', place: 'channel', text: say`⚠️ ${spared.text}` };
  if (state === 'awake' && !note && told.some((topic) => topic.startsWith(FAILED)))
    return { topic: 'recovered', place: 'channel', text: say`☀️ ${title(ref)} is awake now.` };
  if (sleep.night?.stage !== 'asleep') return undefined;
  if (state === 'asleep' && saved)
    return { topic: 'saved', place: 'thread', text: say`${title(ref)} wakes to ${formatSizes(saved)}.` };
  return note && FAILED_SLEEPS.includes(note.code)
    ? { topic: 'sleep-failed', place: 'thread', text: say`⚠️ ${note.text}`, mention: approvers }
    : undefined;
}

export function withNotices(sleep: Sleep, cluster: Cluster | undefined, now: number): Sleep {
  const input = { sleep, approvers: cluster?.policy.approvers ?? [], now };
  const outbox = [...sleep.outbox];
  const groups = sleep.groups.map((group) => {
    const found = topicOf(group, input);
    if (!found || group.told.includes(found.topic)) return group;
    const { topic, ...notice } = found;
    // One freeze holds many groups in the same words.
    if (!outbox.some(({ text }) => JSON.stringify(text) === JSON.stringify(notice.text))) outbox.push(notice);
    return { ...group, told: [...group.told, topic] };
  });
  return { ...sleep, groups, outbox };
}
