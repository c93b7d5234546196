import { clamp, type Sizes } from '../../core/sizes.ts';
import { type AsgContext, type ReceivedWrite, SandboxAsg } from './asg.ts';
import { AwsError } from './behaviour.ts';
import type { Traits } from './traits.ts';

export type Update = {
  id: string;
  status: 'InProgress' | 'Successful' | 'Failed';
  dueAt: number;
  write: ReceivedWrite;
  error?: string;
};

const withDefaults = ({ min, desired, max }: Partial<Sizes>, rest: Sizes): Sizes => ({
  min: min ?? rest.min,
  desired: desired ?? rest.desired,
  max: max ?? rest.max,
});

function validate({ min, desired, max }: Sizes) {
  const problem = [
    max < 1 && 'Maximum capacity must be at least 1',
    min > desired && `Minimum capacity ${min} can't be greater than desired size ${desired}`,
    desired > max && `Desired capacity ${desired} can't be greater than max size ${max}`,
  ].find(Boolean);
  if (problem) throw new AwsError('InvalidParameterException', problem);
}

/** A managed group: an ASG, and EKS's lagging copy of its sizes. */
export class SandboxNodegroup extends SandboxAsg {
  readonly health: { code: string; message: string }[] = [];
  /** A status to report in place of ACTIVE: DEGRADED, or UPDATING for a version upgrade. */
  condition?: string;
  /** The next update fails with this message, and rolls back. */
  nextUpdateError?: string;
  readonly #arn: string;
  readonly #updates: Update[] = [];
  #copy: Sizes;
  #copiedAt?: number;

  constructor(context: AsgContext, cluster: string, name: string, sizes: Sizes, traits: Partial<Traits>) {
    const serial = context.serial();
    const tags = { 'eks:cluster-name': cluster, 'eks:nodegroup-name': name, ...traits.tags };
    super(context, name, sizes, { ...traits, tags }, `eks-${name}-${serial}`);
    this.#arn = `arn:aws:eks:${context.region}:${context.account}:nodegroup/${cluster}/${name}/${serial}`;
    this.#copy = sizes;
  }

  override get arn() {
    return this.#arn;
  }

  get copy(): Sizes {
    this.catchUp();
    return this.#copy;
  }

  get status(): string {
    this.catchUp();
    return this.#updates.at(-1)?.status === 'InProgress' ? 'UPDATING' : (this.condition ?? 'ACTIVE');
  }

  findUpdate(id: string): Update | undefined {
    this.catchUp();
    return this.#updates.find((update) => update.id === id);
  }

  /** Simulates UpdateNodegroupConfig, which rejects a desired size outside the bounds and takes effect later. */
  updateConfig(sizes: Partial<Sizes>, token?: string): Update {
    const { status, around: context } = this;
    const { tokenLifeMs, validatesAgainst, updateMs } = context.behaviour;
    const at = context.now();
    const repeated = this.#updates.find(({ write }) => token && write.token === token && at < write.at + tokenLifeMs);
    if (repeated) return repeated;
    if (status !== 'ACTIVE' && status !== 'DEGRADED') {
      throw new AwsError('ResourceInUseException', `Nodegroup cannot be updated while it is ${status}`, 409);
    }
    validate(withDefaults(sizes, validatesAgainst === 'copy' ? this.#copy : this.current));

    const write = { at, sizes, token };
    const update: Update = {
      id: `update-${context.serial()}`,
      status: 'InProgress',
      dueAt: at + updateMs,
      write,
      error: this.nextUpdateError,
    };
    this.nextUpdateError = undefined;
    this.writes.push(write);
    this.#updates.push(update);
    return update;
  }

  protected override catchUp() {
    const now = this.around.now();
    const update = this.#updates.at(-1);
    const isDue = update?.status === 'InProgress' && update.dueAt <= now;
    if (this.#copiedAt !== undefined && this.#copiedAt <= (isDue ? update.dueAt : now)) this.#refreshCopy();
    if (isDue) this.#run(update);
  }

  protected override applySizes(sizes: Sizes, at: number) {
    super.applySizes(sizes, at);
    this.#copiedAt ??= at + this.around.behaviour.copyLagMs;
  }

  #refreshCopy() {
    this.#copy = this.current;
    this.#copiedAt = undefined;
  }

  #run(update: Update) {
    const { write, dueAt: at, error } = update;
    const before = this.current;
    const { pushesOldCopy, ignoresDesiredEqualToCopy } = this.around.behaviour;
    const { min, desired: sent, max } = withDefaults(write.sizes, pushesOldCopy ? this.#copy : before);
    const isIgnored = ignoresDesiredEqualToCopy && sent === this.#copy.desired;
    const desired = isIgnored ? before.desired : sent;
    update.status = error || min > max ? 'Failed' : 'Successful';
    if (update.status === 'Failed') return;
    write.landed = { at, before, after: { min, desired: clamp(desired, min, max), max } };
    this.applySizes(write.landed.after, at);
    if (isIgnored) this.#copy = { min, desired: clamp(sent, min, max), max };
    else this.#refreshCopy();
  }
}
