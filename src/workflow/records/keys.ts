// The names under which records are locked and listed.

export const locks = {
  /** Held by the request that is changing a resource. */
  resource: (resourceId: string) => `group:${resourceId}`,
  /** Held by the request that has an exclusive step, such as a drain, in a cluster. */
  exclusive: (clusterId: string) => `drain:${clusterId}`,
  /** Held by the open request that typing the same command again would lead to. */
  duplicate: (fingerprint: string) => `twin:${fingerprint}`,
};

const scoped = (name: string) => (scope?: string) => (scope ? `${name}:${scope}` : name);

export const indexes = {
  /** Requests that wait for approval: all of them, or those for one resource. */
  open: scoped('open'),
  /** Requests with a pending restore: all of them, or those for one resource. */
  timers: scoped('timers'),
  /** Approved requests by their start time: all of them, or those for one resource or one cluster. */
  scheduled: scoped('scheduled'),
  history: (clusterId?: string, name?: string) => ['history', clusterId, name].filter(Boolean).join(':'),
  by: (user: string) => `by:${user}`,
  locking: 'locking',
  undelivered: 'undelivered',
  /** The clusters that have a sleep schedule, or sizes to wake to. */
  sleeps: 'sleeps',
  /** The clusters that sleep or have yet to wake, by when their wake is due. */
  wakes: 'wakes',
  /** A cluster's timelines, by when each last changed. */
  timelines: (clusterId: string) => `timelines:${clusterId}`,
};

export const due = {
  changes: 'due:changes',
  messages: 'due:messages',
  preflight: 'due:preflight',
  freezes: 'due:freeze-list',
  watches: 'due:cluster-watches',
  sleeps: 'due:sleeps',
  sleepReports: 'due:sleep-reports',
  sleepMessages: 'due:sleep-messages',
};

/** The indexes that only formats 1 and 2 used. A migrated record is taken out of them. */
export const oldIndexes = {
  dueRequests: ['due:work', 'due:slack', 'due:timers', 'due:cards'],
  dueFreezes: 'due:freezes',
  dueWatches: 'due:watches',
  owing: scoped('owing'),
};
