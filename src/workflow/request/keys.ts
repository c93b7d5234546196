// The names under which requests are locked and listed. Those that release 0.1 uses must stay as they are.
export const locks = {
  group: (arn: string) => `group:${arn}`,
  emergency: (arn: string) => `emergency:${arn}`,
  drain: (place: string) => `drain:${place}`,
  twin: (fingerprint: string) => `twin:${fingerprint}`,
};

const scoped = (name: string) => (scope?: string) => (scope ? `${name}:${scope}` : name);

export const indexes = {
  /** These two take a group's ARN. */
  open: scoped('open'),
  owing: scoped('owing'),
  /** By start time. It takes a group's ARN, or a cluster's place. */
  scheduled: scoped('scheduled'),
  history: (place?: string, groupName?: string) => ['history', place, groupName].filter(Boolean).join(':'),
  by: (user: string) => `by:${user}`,
  locking: 'locking',
  undelivered: 'undelivered',
};

/** Release 0.1 polls the first two, so they hold just what it would put there. All else goes in the other two. */
export const due = { work: 'due:work', slack: 'due:slack', timers: 'due:timers', cards: 'due:cards' };
