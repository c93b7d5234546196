import { MINUTE } from '../../core/duration.ts';

/** How the simulated AWS behaves. All settings but the first three are points that AWS's docs leave open. */
export type Behaviour = {
  updateMs: number;
  launchMs: number;
  /** How long an instance is listed as Terminating. */
  terminateMs: number;
  /** How long EKS's copy of the sizes stays behind the ASG. */
  copyLagMs: number;
  /** Where EKS takes an omitted size from when it validates an update: its own copy of the sizes, or the ASG. */
  validatesAgainst: 'copy' | 'asg';
  /** Whether an update writes EKS's copy of the omitted sizes to the ASG. */
  pushesOldCopy: boolean;
  /** Whether an update succeeds without touching the ASG's desired, if the desired that it sends equals EKS's copy. */
  ignoresDesiredEqualToCopy: boolean;
  /** How long a read of an ASG still shows the sizes from before a direct write. */
  readLagMs: number;
  /** How long EKS remembers a client request token. */
  tokenLifeMs: number;
  /** Whether terminating an instance that is Terminating already lowers desired once more. */
  repeatLowersDesired: boolean;
};

/** Where AWS's docs are unclear and a node could be lost, the defaults assume the more dangerous behaviour. */
export const DEFAULT_BEHAVIOUR: Behaviour = {
  updateMs: 300,
  launchMs: 300,
  terminateMs: 300,
  copyLagMs: 10 * MINUTE,
  validatesAgainst: 'copy',
  pushesOldCopy: true,
  ignoresDesiredEqualToCopy: false,
  readLagMs: 0,
  tokenLifeMs: 10 * MINUTE,
  repeatLowersDesired: true,
};

export class AwsError extends Error {
  readonly status: number;

  constructor(name: string, message: string, status = 400) {
    super(message);
    this.name = name;
    this.status = status;
  }
}
