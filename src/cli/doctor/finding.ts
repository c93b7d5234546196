import type { Cluster } from '../../core/cluster/cluster.ts';

/** One line of the report. The text begins with a subject and a colon. A `FAIL` or `warn` also says what to do. */
export type Finding = { level: 'ok' | 'warn' | 'FAIL'; text: string };

export const ok = (text: string): Finding => ({ level: 'ok', text });
export const warn = (text: string): Finding => ({ level: 'warn', text });
export const fail = (text: string): Finding => ({ level: 'FAIL', text });

export const applyRbac = ({ alias }: Cluster) =>
  `Apply the RBAC: nodegroup-bot rbac --cluster ${alias} | kubectl apply -f -`;
