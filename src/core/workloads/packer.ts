// Packs waiting pods onto the new nodes of groups and pools by first fit, under the rules of the placement model.

import type { Pod } from '../kubernetes/objects.ts';
import { type PodSet, workloadNameOf } from '../kubernetes/pending.ts';
import type { PlacementModel } from '../kubernetes/placement-model.ts';
import { remembered } from '../remembered.ts';
import type { Judge } from './growing.ts';
import { type Growing, RANK } from './growing.ts';

/** One step is one test of a node. After this many, pods are only counted, and the nodes are a lower bound. */
const MOST_STEPS = 2_000_000;
const STEPS_FOR_A_NEW_NODE = 100;

/**
 * A pod goes to the first of these ranges of rank that has a place for it. So a pod that fits a group with room never
 * adds to another group's raise, and none is planned onto a node that cannot launch while another group could be raised.
 */
const WORST_RANKS = [RANK.outgrown, RANK.fixedSize, RANK.cannotLaunch];

/** Selecting by one of these says nothing about the operating system that a pod needs. */
const LABEL_OF_ANY_NODE = /^(topology\.|kubernetes\.io\/arch$|eks\.amazonaws\.com\/capacityType$)/;

type Place = { growing: Growing; index: number };

const dependsOnOtherPods = ({ affinity, antiAffinity, spread }: Pod) =>
  affinity.length + antiAffinity.length + spread.length > 0;

/** The scheduler would put a Linux pod on a Windows node, where it cannot run. A Windows pod selects its nodes. */
const suitsOperatingSystem = ({ nodeTerms }: Pod, { isWindows }: Growing) =>
  !isWindows ||
  nodeTerms.some((term) => term.some(({ key, operator }) => operator === 'In' && !LABEL_OF_ANY_NODE.test(key)));

export class Packer {
  readonly #model: PlacementModel;
  readonly #groups: Growing[];
  /** For each size of pod and each group: the index of the first new node that may still have room. */
  readonly #firstWithRoom = new Map<string, Map<Growing, number>>();
  /** By `#shapeOf`: the groups that such a pod fits, and where the last one went. */
  readonly #fitting = new Map<string, Growing[]>();
  readonly #lastPlace = new Map<string, Place>();
  #nodeCount: number;
  #steps = 0;

  constructor(model: PlacementModel, groups: Growing[]) {
    this.#model = model;
    this.#groups = groups;
    this.#nodeCount = [...model.hosts()].length;
  }

  /** The groups on whose next node the pod could run. */
  groupsFor(pod: Pod): Growing[] {
    const judgeEach = () => {
      const judge = this.#judge(pod);
      return this.#groups.filter((growing) => suitsOperatingSystem(pod, growing) && growing.kindFor(pod, judge));
    };
    const shape = this.#shapeOf(pod);
    return shape ? remembered(this.#fitting, shape, judgeEach) : judgeEach();
  }

  /** Places the set's pods, the oldest first, and yields after each. Returns the group that each pod was given to. */
  *pack({ pod, waitingSince }: PodSet, fitting: Growing[]): Generator<void, Growing[]> {
    const workload = workloadNameOf(pod);
    const isDependent = dependsOnOtherPods(pod);
    const given: Growing[] = [];
    let judge = this.#judge(pod);
    const shape = this.#shapeOf(pod);
    let last = shape ? this.#lastPlace.get(shape) : undefined;
    for (const since of waitingSince.toSorted((a, b) => a - b)) {
      if (this.#steps > MOST_STEPS) {
        const growing = given.at(-1) ?? fitting.toSorted((a, b) => a.rankFor(pod) - b.rankFor(pod))[0];
        if (!growing) break;
        growing.assign(workload, since);
        given.push(growing);
        continue;
      }
      if (isDependent && last) judge = this.#judge(pod);
      const lastHost = isDependent ? undefined : last?.growing.added[last.index];
      if (!lastHost || judge(lastHost)) last = this.#placeFor(pod, isDependent ? this.#groups : fitting, judge);
      const host = last?.growing.added[last.index];
      if (!last || !host) break;
      this.#model.bind({ ...pod }, host);
      last.growing.assign(workload, since, last.index);
      given.push(last.growing);
      if (shape) this.#lastPlace.set(shape, last);
      yield;
    }
    return given;
  }

  /** Pods of the same shape fit the same nodes, whatever their workload. Undefined if a pod's labels or claims matter. */
  #shapeOf(pod: Pod): string | undefined {
    if (dependsOnOtherPods(pod) || pod.claims.length || this.#model.hasAntiAffinity) return undefined;
    return JSON.stringify([pod.requests, pod.nodeTerms, pod.tolerations, pod.hostPorts]);
  }

  #judge(pod: Pod): Judge {
    if (!dependsOnOtherPods(pod)) return this.#model.judge(pod);
    this.#steps += this.#nodeCount;
    // Judging such a pod looks at every node, so past the limit it is judged without its rules about other pods.
    return this.#model.judge(this.#steps > MOST_STEPS ? { ...pod, affinity: [], antiAffinity: [], spread: [] } : pod);
  }

  #placeFor(pod: Pod, groups: Growing[], judge: Judge): Place | undefined {
    const ranked = groups
      .filter((growing) => suitsOperatingSystem(pod, growing))
      .sort((a, b) => a.rankFor(pod) - b.rankFor(pod));
    const cursors = remembered(this.#firstWithRoom, JSON.stringify(pod.requests), () => new Map());
    const planned = ranked.flatMap((growing) => this.#plannedNodeFor(growing, judge, cursors) ?? []);
    const onItsWay =
      planned.find(({ growing, index }) => growing.isComing(index)) ?? this.#launch(pod, ranked, RANK.coming, judge);
    if (onItsWay) return onItsWay;
    for (const worst of WORST_RANKS) {
      const place =
        planned.find(({ growing }) => growing.rankFor(pod) <= worst) ?? this.#launch(pod, ranked, worst, judge);
      if (place) return place;
    }
    return undefined;
  }

  #plannedNodeFor(growing: Growing, judge: Judge, cursors: Map<Growing, number>): Place | undefined {
    for (let index = cursors.get(growing) ?? 0; index < growing.added.length; index++) {
      const host = growing.added[index];
      const misfit = host && judge(host);
      this.#steps++;
      if (!misfit) return { growing, index };
      if (misfit.startsWith('resource:') && index === (cursors.get(growing) ?? 0)) cursors.set(growing, index + 1);
    }
    return undefined;
  }

  #launch(pod: Pod, ranked: Growing[], worstRank: number, judge: Judge): Place | undefined {
    for (const growing of ranked) {
      const kind = growing.rankFor(pod) <= worstRank && growing.kindFor(pod, judge);
      if (!kind) continue;
      this.#model.add(growing.launch(kind));
      this.#nodeCount++;
      this.#steps += STEPS_FOR_A_NEW_NODE;
      return { growing, index: growing.added.length - 1 };
    }
    return undefined;
  }
}
