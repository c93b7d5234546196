import { clamp, formatSizes, type Sizes } from '../../core/sizes.ts';
import { AwsError, type Behaviour } from './behaviour.ts';
import {
  countsTowardsDesired,
  emptiestZone,
  type LifecycleState,
  newInstance,
  type SandboxInstance,
  stateOf,
} from './instances.ts';
import { defaultTraits, type Traits } from './traits.ts';

export type AwsLocation = { account: string; region: string };
export type AsgContext = AwsLocation & {
  now(): number;
  serial(): number;
  instanceSerial(): number;
  /** How many more instances of this kind the vCPU quota allows. */
  roomInQuota(traits: Traits): number;
  behaviour: Behaviour;
};

/** A write as AWS received it. `landed` is set once the write has taken effect. */
export type ReceivedWrite = {
  at: number;
  sizes: Partial<Sizes>;
  token?: string;
  landed?: { at: number; before: Sizes; after: Sizes };
};

/** A TerminateInstanceInAutoScalingGroup that AWS accepted. `isRepeat`: the instance was terminating already. */
type Termination = { at: number; id: string; decrement: boolean; isRepeat: boolean; before: Sizes; after: Sizes };

const QUOTA_ERROR = 'VcpuLimitExceeded - You have requested more vCPU capacity than your current vCPU limit allows.';

export const noSuchInstance = (id: string) =>
  new AwsError('ValidationError', `Instance Id not found - No managed instance found for instance ID: ${id}`);

export function readSizes(text: string): Sizes {
  const [min = 0, desired = 0, max = 0] = text.split('/').map(Number);
  return { min, desired, max };
}

/** An Auto Scaling group. Alone it is a self-managed group; a managed group extends it. */
export class SandboxAsg {
  readonly name: string;
  readonly asgName: string;
  readonly asgArn: string;
  readonly traits: Traits;
  readonly writes: ReceivedWrite[] = [];
  readonly launchFailures: { at: number; message: string }[] = [];
  /** The instances launched since the group was created. */
  readonly launches: SandboxInstance[] = [];
  readonly terminations: Termination[] = [];
  protected readonly around: AsgContext;
  protected current: Sizes;
  #instances: SandboxInstance[] = [];

  constructor(context: AsgContext, name: string, sizes: Sizes, traits: Partial<Traits>, asgName = name) {
    const { region, account } = context;
    this.around = context;
    this.name = name;
    this.asgName = asgName;
    this.asgArn = `arn:aws:autoscaling:${region}:${account}:autoScalingGroup:${context.serial()}:autoScalingGroupName/${asgName}`;
    this.traits = { ...defaultTraits(region, context.now()), ...traits };
    this.current = sizes;
    const { weight, standby, createdAt } = this.traits;
    this.#start(Math.ceil(sizes.desired / weight), createdAt, createdAt);
    for (const instance of this.#start(standby, createdAt, createdAt)) instance.isStandby = true;
  }

  get arn() {
    return this.asgArn;
  }

  get live(): Sizes {
    this.catchUp();
    return this.current;
  }

  /** The live sizes as min/desired/max, such as `2/4/10`. */
  get sizes() {
    return formatSizes(this.live);
  }

  /** The sizes that a describe call returns, which may lag behind a write by `readLagMs`. */
  get shown(): Sizes {
    const { live, around: context } = this;
    const last = this.writes.at(-1)?.landed;
    return last?.after === live && context.now() < last.at + context.behaviour.readLagMs ? last.before : live;
  }

  /** The states of the instances that count towards desired. */
  get instances(): ('InService' | 'Pending')[] {
    this.catchUp();
    const now = this.around.now();
    return this.#counted.map(({ inServiceAt }) => (inServiceAt <= now ? 'InService' : 'Pending'));
  }

  /** Every instance that a describe call would list, oldest first. */
  get machines(): Readonly<SandboxInstance & { state: LifecycleState }>[] {
    this.catchUp();
    const now = this.around.now();
    this.#instances = this.#instances.filter(({ goneAt }) => goneAt === undefined || goneAt > now);
    return this.#instances.map((instance) => ({
      ...instance,
      isProtected: instance.isProtected || Boolean(this.traits.protectsInstances),
      state: stateOf(instance, now),
    }));
  }

  /** Simulates SetInstanceProtection. */
  protect(id: string, isProtected = true) {
    this.#find(id).isProtected = isProtected;
  }

  /** Simulates an instance refresh that replaces the root volume. The instance still counts towards desired. */
  replaceRootVolume(id: string, isReplacing = true) {
    this.#find(id).isReplacingRootVolume = isReplacing;
  }

  /** AWS replaces an instance by itself, as after a failed health check or a Spot interruption. */
  replace(id: string) {
    this.#find(id).goneAt ??= this.around.now() + this.around.behaviour.terminateMs;
    this.retryLaunches();
  }

  /** Simulates AWS retrying the launch of missing instances, with the group's current traits. */
  retryLaunches() {
    this.applySizes(this.live, this.around.now());
  }

  /**
   * TerminateInstanceInAutoScalingGroup. Scale-in protection does not stop it. Without a decrement it is allowed at
   * desired = min, and starts a replacement in the emptiest zone.
   */
  terminate(id: string, decrement = true) {
    const { terminateMs, repeatLowersDesired } = this.around.behaviour;
    const [instance, before, at] = [this.#find(id), this.live, this.around.now()];
    const isRepeat = instance.goneAt !== undefined;
    const lowers = decrement && !instance.isStandby && (!isRepeat || repeatLowersDesired);
    const after = { ...before, desired: before.desired - (lowers ? this.traits.weight : 0) };
    if (after.desired < after.min) {
      throw new AwsError(
        'ValidationError',
        `Currently, desiredSize equals minSize (${after.min}). Terminating instance without replacement will violate group's min size constraint.`,
      );
    }
    instance.goneAt ??= at + terminateMs;
    this.terminations.push({ at, id, decrement, isRepeat, before, after });
    this.applySizes(after, at);
  }

  /** Simulates cluster-autoscaler, which writes only to the ASG and stays within min and max. */
  autoscaleTo(desired: number) {
    const { min, max } = this.live;
    this.edit({ desired: clamp(desired, min, max) });
  }

  /** Simulates a manual edit in the Auto Scaling console. */
  edit(sizes: Partial<Sizes>) {
    this.applySizes(this.#merged(sizes), this.around.now());
  }

  /** Simulates UpdateAutoScalingGroup. */
  update(sizes: Partial<Sizes>) {
    const at = this.around.now();
    const [before, after] = [this.live, this.#merged(sizes)];
    this.writes.push({ at, sizes, landed: { at, before, after } });
    this.applySizes(after, at);
  }

  /** Applies every change that is due by now. The sandbox uses no timers, so that it works with any clock. */
  protected catchUp() {}

  protected applySizes(sizes: Sizes, at: number) {
    const { weight, suspended, launchError, protectsInstances } = this.traits;
    this.current = sizes;
    const { launchMs, terminateMs } = this.around.behaviour;
    const counted = this.#counted;
    const missing = Math.ceil(sizes.desired / weight) - counted.length;
    if (missing < 0 && !suspended.includes('Terminate') && !protectsInstances) {
      const surplus = counted.filter(({ isProtected }) => !isProtected).slice(missing);
      for (const instance of surplus) instance.goneAt = at + terminateMs;
    }
    if (missing <= 0 || suspended.includes('Launch')) return;
    const count = launchError ? 0 : Math.min(missing, this.around.roomInQuota(this.traits));
    this.launches.push(...this.#start(count, at, at + launchMs));
    if (count < missing) this.launchFailures.push({ at, message: launchError ?? QUOTA_ERROR });
  }

  get #counted() {
    return this.#instances.filter(countsTowardsDesired);
  }

  #start(count: number, at: number, inServiceAt: number): SandboxInstance[] {
    const counted = this.#counted;
    return Array.from({ length: count }, () => {
      const zone = emptiestZone(this.traits.zones, counted);
      const instance = newInstance(this.around.instanceSerial(), zone, at, inServiceAt);
      counted.push(instance);
      this.#instances.push(instance);
      return instance;
    });
  }

  #find(id: string): SandboxInstance {
    this.catchUp();
    const now = this.around.now();
    const found = this.#instances.find((instance) => instance.id === id && (instance.goneAt ?? now + 1) > now);
    if (!found) throw noSuchInstance(id);
    return found;
  }

  #merged(sizes: Partial<Sizes>): Sizes {
    const { live } = this;
    const { min = live.min, max = live.max, desired = clamp(live.desired, min, max) } = sizes;
    if (min > max) throw new AwsError('ValidationError', `Max bound, ${max}, must not be below min bound, ${min}`);
    if (desired < min || desired > max) {
      throw new AwsError('ValidationError', `Desired capacity ${desired} must be between ${min} and ${max}`);
    }
    return { min, desired, max };
  }
}
