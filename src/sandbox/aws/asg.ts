import { clamp, formatSizes, type Sizes } from '../../core/sizes.ts';
import { AwsError, type Behaviour } from './behaviour.ts';

export type Place = { account: string; region: string };
export type Surroundings = Place & { now(): number; serial(): number; behaviour: Behaviour };

/** What a test or the demo may set on a group. */
export type Traits = {
  instanceType: string;
  tags: Record<string, string>;
  suspended: string[];
  scheduled: { name: string; recurrence: string; timeZone?: string; sizes: Partial<Sizes> }[];
  weight: number;
  capacityType?: 'vcpu' | 'memory-mib';
  protectsInstances?: boolean;
  /** Every launch fails with this message. */
  launchError?: string;
  operator?: string;
  isDeleting?: boolean;
};

/** A write as AWS received it, and what it did once it took effect. */
export type Received = {
  at: number;
  sizes: Partial<Sizes>;
  token?: string;
  landed?: { at: number; before: Sizes; after: Sizes };
};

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
  readonly writes: Received[] = [];
  readonly launchFailures: { at: number; message: string }[] = [];
  protected readonly around: Surroundings;
  protected current: Sizes;
  #readyTimes: number[];

  constructor(around: Surroundings, name: string, sizes: Sizes, traits: Partial<Traits>, asgName = name) {
    const { region, account } = around;
    this.around = around;
    this.name = name;
    this.asgName = asgName;
    this.asgArn = `arn:aws:autoscaling:${region}:${account}:autoScalingGroup:${around.serial()}:autoScalingGroupName/${asgName}`;
    this.traits = { instanceType: 'm6i.large', tags: {}, suspended: [], scheduled: [], weight: 1, ...traits };
    this.current = sizes;
    this.#readyTimes = Array(Math.ceil(sizes.desired / this.traits.weight)).fill(0);
  }

  get arn() {
    return this.asgArn;
  }

  get live(): Sizes {
    this.catchUp();
    return this.current;
  }

  /** As in `2/4/10`. */
  get sizes() {
    return formatSizes(this.live);
  }

  /** What a describe call shows, which may be a moment behind a write. */
  get shown(): Sizes {
    const { live, around } = this;
    const last = this.writes.at(-1)?.landed;
    return last?.after === live && around.now() < last.at + around.behaviour.readLagMs ? last.before : live;
  }

  get instances(): ('InService' | 'Pending')[] {
    this.catchUp();
    return this.#readyTimes.map((readyAt) => (readyAt <= this.around.now() ? 'InService' : 'Pending'));
  }

  /** cluster-autoscaler: it writes to the ASG alone, and stays within the bounds. */
  autoscaleTo(desired: number) {
    const { min, max } = this.live;
    this.edit({ desired: clamp(desired, min, max) });
  }

  /** Someone in the Auto Scaling console. */
  edit(sizes: Partial<Sizes>) {
    this.become(this.#merged(sizes), this.around.now());
  }

  /** UpdateAutoScalingGroup. */
  update(sizes: Partial<Sizes>) {
    const at = this.around.now();
    const [before, after] = [this.live, this.#merged(sizes)];
    this.writes.push({ at, sizes, landed: { at, before, after } });
    this.become(after, at);
  }

  /** Lets whatever was due by now happen. There are no timers, so that any clock will do. */
  protected catchUp() {}

  protected become(sizes: Sizes, at: number) {
    const { weight, suspended, launchError, protectsInstances } = this.traits;
    this.current = sizes;
    const missing = Math.ceil(sizes.desired / weight) - this.#readyTimes.length;
    if (missing < 0 && !suspended.includes('Terminate') && !protectsInstances) this.#readyTimes.splice(missing);
    if (missing <= 0 || suspended.includes('Launch')) return;
    if (launchError) this.launchFailures.push({ at, message: launchError });
    else this.#readyTimes.push(...Array(missing).fill(at + this.around.behaviour.launchMs));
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
