// What the demo's page and its server say to each other.
import type { KnownBlock, PlainTextElement } from '@slack/types';

/** On an ephemeral message, `only` is the one user who sees it. */
export type Posted = {
  ts: string;
  channel: string;
  text: string;
  blocks: KnownBlock[];
  threadTs?: string;
  only?: string;
};
export type View = { blocks: KnownBlock[]; title?: PlainTextElement; submit?: PlainTextElement };
/** `hash` changes with each update of the view. */
export type Modal = { id: string; hash: string; view: View; errors?: Record<string, string> };
/** Form values by block ID. A date and time is given in seconds since the epoch. */
export type FormValues = Record<string, string | string[]>;

/** A pod is `down` while its node is not Ready. */
export type PodState = 'Ready' | 'starting' | 'terminating' | 'down';
export type LiveNode = { name: string; isReady: boolean; isCordoned: boolean; pods: PodState[] };
/** The workload that runs on a group, and the group's nodes. */
export type LiveKubernetes = { workload: string; replicas: number; ready: number; pending: number; nodes: LiveNode[] };

export type LiveGroup = {
  arn: string;
  cluster: string;
  name: string;
  facts: string;
  min: number;
  desired: number;
  max: number;
  inService: number;
  starting: number;
  isUpdating: boolean;
  kubernetes?: LiveKubernetes;
};

/** `cpu` is what the NodePool's nodes add up to. */
export type LivePool = { cluster: string; name: string; cpu: number; cpuLimit?: number; kubernetes: LiveKubernetes };

export type Snapshot = {
  /** The channel in which commands are typed. */
  channel: string;
  people: string[];
  names: Record<string, string>;
  examples: { label: string; text: string }[];
  /** What a visitor can make happen outside Slack. */
  externalEvents: { id: string; label: string; outcome: string }[];
  messages: Posted[];
  modals: Record<string, Modal>;
  homes: Record<string, View>;
  groups: LiveGroup[];
  pools: LivePool[];
};

export type PageAction =
  | { act: 'type'; text: string }
  | { act: 'click'; ts: string; actionId: string; value?: string }
  | { act: 'pick'; blockId: string; values: FormValues }
  | { act: 'submit'; values: FormValues }
  | { act: 'dismiss' }
  | { act: 'home' }
  | { act: 'trigger'; id: string }
  | { act: 'nudge'; arn: string; by: number };
