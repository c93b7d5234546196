// Reads managed node groups from the EKS API.

import {
  DescribeNodegroupCommand,
  DescribeUpdateCommand,
  ListNodegroupsCommand,
  type Nodegroup,
} from '@aws-sdk/client-eks';
import { clip } from '../core/phrase.ts';
import type { UpdateStatus } from '../core/resource/resource.ts';
import { allPages, type Reader } from './access.ts';

export const listNodegroups = (read: Reader, clusterName: string) =>
  allPages(async (nextToken) => {
    const command = new ListNodegroupsCommand({ clusterName, maxResults: 100, nextToken });
    const page = await read(({ eks }, options) => eks.send(command, options));
    return [page.nodegroups, page.nextToken];
  });

export async function describeNodegroup(read: Reader, clusterName: string, nodegroupName: string) {
  const command = new DescribeNodegroupCommand({ clusterName, nodegroupName });
  return (await read(({ eks }, options) => eks.send(command, options))).nodegroup;
}

export const asgNamesOf = (nodegroup: Nodegroup) =>
  nodegroup.resources?.autoScalingGroups?.flatMap(({ name }) => name ?? []) ?? [];

export async function updateStatus(
  read: Reader,
  name: string,
  nodegroupName: string,
  updateId: string,
): Promise<UpdateStatus> {
  const { update } = await read(({ eks }, options) =>
    eks.send(new DescribeUpdateCommand({ name, nodegroupName, updateId }), options),
  );
  if (update?.status === 'Successful') return { kind: 'successful' };
  if (update?.status === 'InProgress') return { kind: 'running' };
  if (update?.status !== 'Failed' && update?.status !== 'Cancelled') return { kind: 'unreadable' };
  const errors =
    update.errors?.map(({ errorCode, errorMessage }) => [errorCode, errorMessage].filter(Boolean).join(': ')) ?? [];
  return { kind: 'failed', problem: clip(`${update.status}. ${errors.join('; ') || 'EKS gave no reason'}`, 700) };
}
