import { readEnvironment, SLACK_VARIABLES } from '../../config/environment.ts';
import { type Cluster, isUserGroup } from '../../core/cluster/cluster.ts';
import { plural } from '../../core/sizes.ts';
import type { SlackOptions } from '../../slack/client.ts';
import { appTokenError, channelError, inspectSlack, SCOPES } from '../../slack/inspect.ts';
import type { Directory } from '../../workflow/ports.ts';
import { type Finding, fail, ok, warn } from './finding.ts';

/** Errors that mean Slack is unavailable, and so say nothing about the thing being checked. */
const OUTAGE = /(no_answer|ratelimited|http_\d+|service_unavailable|internal_error|fatal_error)$/;

const advice = (error: string, ifRefused: string) =>
  OUTAGE.test(error) ? 'Check that Slack can be reached from here, and try again.' : ifRefused;

async function checkPerson(directory: Directory, id: string): Promise<Finding | undefined> {
  try {
    if (isUserGroup(id)) {
      const { length } = await directory.membersOf(id);
      return length ? undefined : fail(`Slack: user group ${id} is empty. Add people to it.`);
    }
    if (await directory.isFullMember(id)) return undefined;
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

async function checkChannel(options: SlackOptions, key: 'alerts' | 'sleep', channel: string): Promise<Finding> {
  const error = await channelError(options, channel);
  if (!error)
    return ok(`Slack: ${key} channel ${channel} is visible (if it is public, the bot's membership is untested)`);
  const fix = advice(error, 'Check its ID, and /invite the bot there.');
  return fail(`Slack: the bot cannot use the ${key} channel ${channel} (${error}). ${fix}`);
}

function checkScopes(granted?: string[]): Finding {
  if (!granted) return warn(`Slack: did not list the token's scopes. Check that it has ${SCOPES.join(', ')}.`);
  const missing = SCOPES.filter((scope) => !granted.includes(scope));
  return missing.length
    ? fail(`Slack: the token lacks ${missing.join(', ')}. Apply manifest.yml and reinstall the app.`)
    : ok('Slack: the token has every scope');
}

/** With an organisation's token, Slack lists a user group only for a named workspace, and the config names none. */
function organisationWideInstall(hasUserGroups: boolean): Finding {
  const text =
    "Slack: the app is installed for the whole organisation, and user groups cannot be read that way. Install it in one workspace, and use that workspace's bot token.";
  return hasUserGroups ? fail(text) : warn(text);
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
  const { isOrganisationWide } = slack.workspace;
  if (isOrganisationWide) findings.push(organisationWideInstall(ids.some(isUserGroup)));
  const people: (Finding | undefined)[] = [];
  for (const id of new Set(ids))
    if (!isOrganisationWide || !isUserGroup(id)) people.push(await checkPerson(slack.directory, id));
  const wrong = people.flatMap((finding) => finding ?? []);
  findings.push(
    ...wrong,
    ok(`Slack: ${people.length - wrong.length} of ${people.length} people and user groups are in order`),
  );
  for (const key of ['alerts', 'sleep'] as const)
    for (const channel of new Set(clusters.flatMap(({ policy }) => policy[key]?.channel ?? [])))
      findings.push(await checkChannel(options, key, channel));
  // Errors are ignored here, because `checkPerson` has already reported each failed look-up.
  for (const cluster of clusters) findings.push(...(await checkQuorum(slack.directory, cluster).catch(() => [])));
  return findings;
}
