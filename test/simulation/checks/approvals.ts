import { rowsOf } from '../card-text.ts';

/** The clicks that approved this revision by the time `by`, if they meet the policy of every cluster on its card. */
export function approvalsOf({ history, clusters, clusterOf, groups }, { id, revision }, by) {
  const isRecorded = (user) =>
    history.events.some(
      (e) => e.event === 'approved' && e.user === user && e.request === id && e.revision === revision && e.at <= by,
    );
  const clicks = history.clicks.filter(
    (click) =>
      click.id === id &&
      click.revision === revision &&
      click.action.startsWith('approve') &&
      click.at <= by &&
      isRecorded(click.user),
  );
  const isMet = (name) => {
    const { approvers, approvals } = clusters[clusterOf(groups.find((group) => group.name === name))];
    return approvers.filter((approver) => clicks.some(({ user }) => user === approver)).length >= approvals;
  };
  const names = clicks.length ? [...rowsOf(clicks[0].seen).keys()] : [];
  return names.length && names.every(isMet) ? clicks : undefined;
}
