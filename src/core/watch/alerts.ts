// When an alert begins, changes and ends, and which message it is in.
import type { Cluster } from '../cluster/cluster.ts';
import { HOUR } from '../duration.ts';
import { isPool } from '../node-pool/pool.ts';
import { listedKeyOf } from '../resource/resource.ts';
import { endFinding, findingOf } from './finding.ts';
import { lastingTroubles, onsetTimes, troubleSinceOf } from './onsets.ts';
import { newPoolFindings, poolOnsets, revisePoolFinding } from './pool-findings.ts';
import type { GroupSnapshot, PolledGroups } from './snapshot.ts';
import {
  type Alert,
  type AlertFinding,
  isAlertable,
  isOngoing,
  ongoingFindings,
  sameFindings,
  type Watch,
} from './watch.ts';

const SAME_THREAD_WITHIN = HOUR;
const MOST_SEPARATE_ALERTS = 3;

const keyOf = ({ group }: AlertFinding) => listedKeyOf(group);

/**
 * A group that is being changed loses its trouble start times, unless it has an alert. An unreadable group keeps them.
 */
function troubleSinceByAsg(watch: Watch, cluster: Cluster, polled: PolledGroups): Watch['onsets'] {
  const { judged, unreadable } = polled;
  const kept = [...unreadable, ...ongoingFindings(watch).map(keyOf)];
  const onsets = new Map(Object.entries(watch.onsets).filter(([name]) => kept.includes(name)));
  for (const snapshot of judged) {
    const { ref } = snapshot.group;
    const open = ongoingFindings(watch).find((finding) => keyOf(finding) === ref.asgName);
    const troubleSince = troubleSinceOf(snapshot, polled, watch.onsets[ref.asgName], open);
    if (isAlertable(cluster, ref) && onsetTimes(troubleSince).length) onsets.set(ref.asgName, troubleSince);
    else onsets.delete(ref.asgName);
  }
  return Object.fromEntries(onsets);
}

/** Finds the thread of an earlier alert for the group, if that trouble ended at most an hour before this one began. */
function threadOf(alerts: Alert[], channel: string, finding: AlertFinding): string | undefined {
  const isEarlier = (one: AlertFinding) =>
    keyOf(one) === keyOf(finding) && finding.since - (one.endedAt ?? 0) <= SAME_THREAD_WITHIN;
  const last = alerts.findLast((alert) => alert.ts && alert.channel === channel && alert.findings.some(isEarlier));
  return last?.threadTs ?? last?.ts;
}

function newAlerts(alerts: Alert[], count: number, channel: string, begun: AlertFinding[]): Alert[] {
  const threads = begun.map((finding) => threadOf(alerts, channel, finding));
  return [...new Set(threads)]
    .flatMap((threadTs) => {
      const findings = begun.filter((_, index) => threads[index] === threadTs);
      const isShared = threadTs !== undefined || findings.length > MOST_SEPARATE_ALERTS;
      return (isShared ? [findings] : findings.map((one) => [one])).map((shared) => ({ threadTs, findings: shared }));
    })
    .map((alert, index) => ({ ...alert, number: count + index + 1, channel, isShown: false }));
}

const withFindings = (alert: Alert, findings: AlertFinding[]): Alert =>
  sameFindings(findings, alert.findings) ? alert : { ...alert, findings, isShown: false };

/**
 * Drops old alerts, but keeps a recently ended thread in case the trouble returns. A thread's first message must not
 * say that the trouble is over while a reply says otherwise.
 */
function pruneAlerts(alerts: Alert[], keptSince: number): Alert[] {
  return alerts.flatMap((alert) => {
    const replies = alerts.filter(({ threadTs }) => threadTs && threadTs === alert.ts).flatMap((one) => one.findings);
    const back = replies.filter(isOngoing).map(keyOf);
    // Drop trouble that ended before its alert was posted to Slack.
    const findings = alert.findings
      .filter((one) => alert.ts || isOngoing(one))
      .map((one) => (isOngoing(one) ? one : { ...one, isBack: back.includes(keyOf(one)) || undefined }));
    const next = withFindings(alert, findings);
    const isRecent = [...findings, ...replies].some(({ endedAt = keptSince }) => endedAt >= keptSince);
    return findings.length && (isRecent || !next.isShown) ? [next] : [];
  });
}

const isAboutNodesOrPods = ({ instances, workloads }: AlertFinding) => Boolean(instances ?? workloads);

/**
 * While Kubernetes cannot be read, a finding about pods or nodes does not end. It gives way only to a shortage, which
 * AWS shows, and that finding goes on following the same pods and nodes.
 */
function withoutKubernetes(open: AlertFinding, fromAws: AlertFinding | undefined): AlertFinding | undefined {
  if (!isAboutNodesOrPods(open)) return fromAws;
  const { instances, workloads, replace } = open;
  if (fromAws?.trouble === 'short') return { ...fromAws, instances, workloads, replace };
  return { ...open, isKubernetesUnread: true };
}

export function updateAlerts(watch: Watch, cluster: Cluster, polled: PolledGroups): Watch {
  if (!cluster.policy.alerts) return { ...watch, onsets: {}, alerts: watch.alerts.filter(({ ts }) => ts) };
  const { channel, afterMs, mention } = cluster.policy.alerts;
  const { at, judged, gone } = polled;
  const onsets = { ...troubleSinceByAsg(watch, cluster, polled), ...poolOnsets(watch, cluster, polled) };
  const forPools = { cluster, polled, onsets, afterMs };

  const findingFor = (snapshot: GroupSnapshot, open?: AlertFinding) => {
    if (!isAlertable(cluster, snapshot.group.ref)) return undefined;
    const lasting = lastingTroubles(snapshot, polled, onsets[snapshot.group.ref.asgName] ?? {}, afterMs, open);
    const finding = findingOf(cluster, snapshot, polled, lasting, open);
    return open && polled.kubernetes?.kind === 'unreadable' ? withoutKubernetes(open, finding) : finding;
  };
  const revise = (finding: AlertFinding): AlertFinding => {
    if (!isOngoing(finding)) return finding;
    if (gone.includes(keyOf(finding))) return endFinding(finding, 'gone', at);
    // While a cluster sleeps, its pods are meant to wait.
    const isOnlyAboutPods =
      isPool(finding.group) ||
      finding.trouble === 'pods waiting' ||
      (finding.trouble === 'at its max' && polled.kubernetes?.kind === 'workloads');
    if (polled.asleep?.includes(keyOf(finding)) || (polled.asleep?.length && isOnlyAboutPods))
      return endFinding(finding, 'asleep', at);
    if (!isAlertable(cluster, finding.group)) return endFinding(finding, 'ignored', at);
    if (!polled.kubernetes && isAboutNodesOrPods(finding)) return endFinding(finding, 'kubernetes-off', at);
    if (isPool(finding.group)) return revisePoolFinding(finding, forPools);
    const snapshot = judged.find(({ group }) => group.ref.asgName === keyOf(finding));
    // One failed read of the group's launches must not erase a known cause, and so offer a raise that cannot help.
    if (!snapshot || (finding.trouble === 'short' && snapshot.shortage?.isUnread)) return finding;
    // Without an in-service count, the shortage is not known to be over.
    const isUncounted = finding.trouble === 'short' && !snapshot.group.capacity;
    return findingFor(snapshot, finding) ?? (isUncounted ? finding : endFinding(finding, snapshot.group.sizes, at));
  };

  const open = ongoingFindings(watch).map(keyOf);
  const revised = watch.alerts
    .map((alert) => (alert.ts || alert.channel === channel ? alert : { ...alert, channel, threadTs: undefined }))
    .map((alert) => withFindings(alert, alert.findings.map(revise)));
  const begun = judged.filter(({ group }) => !open.includes(group.ref.asgName)).flatMap((one) => findingFor(one) ?? []);
  const added = newAlerts(revised, watch.alertCount, channel, [...begun, ...newPoolFindings(forPools, open)]).map(
    (alert) => ({ ...alert, mention }),
  );
  return {
    ...watch,
    onsets,
    alerts: pruneAlerts([...revised, ...added], at - SAME_THREAD_WITHIN - 2 * afterMs),
    alertCount: watch.alertCount + added.length,
  };
}
