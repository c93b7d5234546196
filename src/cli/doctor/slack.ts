import { readEnvironment, SLACK_VARIABLES } from '../../config/environment.ts';
import { type Cluster, isUserGroup } from '../../core/cluster.ts';
import { plural } from '../../core/sizes.ts';
import { appTokenError, inspectSlack, SCOPES } from '../../slack/inspect.ts';
import type { Directory } from '../../workflow/ports.ts';
import { type Finding, fail, ok, warn } from './finding.ts';

/** Errors that say nothing about what was asked. */
const OUTAGE = /(no_answer|ratelimited|http_\d+|service_unavailable|internal_error|fatal_error)$/;

const advice = (error: string, ifRefused: string) =>
  OUTAGE.test(error) ? 'Check that Slack can be reached from here, and try again.' : ifRefused;

async function checkPerson(directory: Directory, id: string): Promise<Finding> {
  try {
    if (isUserGroup(id)) {
      const { length } = await directory.membersOf(id);
      return length
        ? ok(`Slack: user group ${id} has ${plural(length, 'member')}`)
        : fail(`Slack: user group ${id} is empty. Add people to it.`);
    }
    if (await directory.isFullMember(id)) return ok(`Slack: ${id} is a full member`);
    return fail(
      `Slack: ${id} is a guest, a bot, deactivated or from another organisation. List a full member instead.`,
    );
  } catch (error) {
    const problem = error instanceof Error ? error.message : id;
    return fail(
      `Slack: cannot find ${problem}. ${advice(problem, 'Correct the ID in the config; user groups need a paid plan.')}`,
    );
  }
}

async function checkQuorum(directory: Directory, { alias, policy }: Cluster): Promise<Finding[]> {
  const expand = async (ids: string[]) => [
    ...new Set((await Promise.all(ids.map((id) => (isUserGroup(id) ? directory.membersOf(id) : [id])))).flat()),
  ];
  const approvers = await expand(policy.approvers);
  const requesters = policy.requesters && (await expand(policy.requesters));
  const others = approvers.length - (requesters?.every((id) => approvers.includes(id)) ? 1 : 0);
  if (policy.readOnly || others >= policy.removalApprovals) return [];
  return [
    fail(
      `${alias}: a change can need ${plural(policy.removalApprovals, 'approval')}, but has ${plural(others, 'approver')} besides its requester. Add approvers, or lower the count.`,
    ),
  ];
}

function checkScopes(granted?: string[]): Finding {
  if (!granted) return warn(`Slack: did not list the token's scopes. Check that it has ${SCOPES.join(', ')}.`);
  const missing = SCOPES.filter((scope) => !granted.includes(scope));
  return missing.length
    ? fail(`Slack: the token lacks ${missing.join(', ')}. Apply manifest.yml and reinstall the app.`)
    : ok('Slack: the token has every scope');
}

export async function checkSlack(clusters: Cluster[]): Promise<Finding[]> {
  const { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_API_URL } = readEnvironment(SLACK_VARIABLES);
  const options = { botToken: SLACK_BOT_TOKEN, apiUrl: SLACK_API_URL, warn: () => {} };
  const slack = await inspectSlack(options);
  if ('error' in slack)
    return [
      fail(
        `Slack: SLACK_BOT_TOKEN was not confirmed (${slack.error}). ${advice(slack.error, "Copy it again from the app's OAuth & Permissions page.")}`,
      ),
    ];

  const findings = [ok(`Slack: the bot token works in ${slack.workspace.name}`), checkScopes(slack.workspace.scopes)];
  const error = SLACK_APP_TOKEN && (await appTokenError(options, SLACK_APP_TOKEN));
  if (error)
    findings.push(
      fail(
        `Slack: SLACK_APP_TOKEN was not confirmed (${error}). ${advice(error, 'Make one with the scope connections:write.')}`,
      ),
    );
  else
    findings.push(
      ok(
        SLACK_APP_TOKEN
          ? 'Slack: the app token can open a socket'
          : 'Slack: HTTP mode. Only a real command can test the signing secret',
      ),
    );

  const ids = clusters.flatMap(({ policy }) => [
    ...policy.approvers,
    ...(policy.requesters ?? []),
    ...(policy.emergency?.responders ?? []),
  ]);
  for (const id of new Set(ids)) findings.push(await checkPerson(slack.directory, id));
  // A look-up that fails has its line above.
  for (const cluster of clusters) findings.push(...(await checkQuorum(slack.directory, cluster).catch(() => [])));
  return findings;
}
