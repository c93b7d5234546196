import { MINUTE } from '../../core/duration.ts';

/** How the simulated AWS behaves. All but the first two are points that AWS's docs leave open. */
export type Behaviour = {
  updateMs: number;
  launchMs: number;
  /** How long EKS's copy of the sizes stays behind the ASG. */
  copyLagMs: number;
  /** Where EKS takes an omitted size from when it validates an update. */
  validatesAgainst: 'copy' | 'asg';
  /** Whether an update writes EKS's copy of the omitted sizes to the ASG. */
  pushesOldCopy: boolean;
  /** How long a read of an ASG still shows the sizes from before a direct write. */
  readLagMs: number;
  /** How long EKS remembers a client request token. */
  tokenLifeMs: number;
};

/** The harsher reading of the two points that could cost a node. */
export const DEFAULT_BEHAVIOUR: Behaviour = {
  updateMs: 300,
  launchMs: 300,
  copyLagMs: 10 * MINUTE,
  validatesAgainst: 'copy',
  pushesOldCopy: true,
  readLagMs: 0,
  tokenLifeMs: 10 * MINUTE,
};

export class AwsError extends Error {
  readonly status: number;

  constructor(name: string, message: string, status = 400) {
    super(message);
    this.name = name;
    this.status = status;
  }
}
