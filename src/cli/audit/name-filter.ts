// The flags that pick events by name: --cluster, --group and --user. Each takes globs, lists, repeats and !exclusions.
import { SetupError } from '../../config/setup-error.ts';
import type { AuditEvent } from '../../core/audit.ts';
import { answersTo, matchesGlob } from '../../core/names.ts';
import { isExclusion, nameIn } from '../../core/target/target.ts';

type Matcher = (event: AuditEvent, typed: string) => boolean;

const isOfCluster: Matcher = ({ cluster }, typed) => matchesGlob(typed.toLowerCase(), cluster.toLowerCase());

const isOfGroup: Matcher = (event, typed) => {
  const { group: name, groupShortNames: shortNames = [], groupArn } = event;
  if (name === undefined) return false;
  const [cluster = '', ...path] = typed.split('/');
  return (
    typed === groupArn ||
    answersTo({ name, shortNames }, typed) ||
    (isOfCluster(event, cluster) && answersTo({ name, shortNames }, path.join('/')))
  );
};

/** A pasted mention is `<@U0AAAAAAA>` or `<@U0AAAAAAA|name>`. */
const isOfUser: Matcher = ({ user, requester, approvers = [] }, typed) => {
  const id = typed.replace(/[<@>]|\|.*/g, '').toUpperCase();
  return [user, requester, ...approvers].some((one) => one && matchesGlob(id, one));
};

const MATCHERS = { cluster: isOfCluster, group: isOfGroup, user: isOfUser };
type NameFlag = keyof typeof MATCHERS;

function termsOf(flag: NameFlag, value: string): string[] {
  const terms = value.split(',').flatMap((term) => term.trim() || []);
  // An unset shell variable must not turn into "everything".
  if (!terms.length) throw new SetupError(`--${flag} is empty. Give a name, or leave it out.`, { isUsage: true });
  return terms;
}

export function nameFilter(flag: NameFlag, values: string[] = []) {
  const terms = [...new Set(values.flatMap((value) => termsOf(flag, value)))];
  const keepsAll = terms.every(isExclusion);
  const unmatched = new Set(terms);
  /** The name of an Auto Scaling group may itself have a comma. */
  const termsMatching = (event: AuditEvent) => [
    ...terms.filter((term) => MATCHERS[flag](event, nameIn(term))),
    ...values
      .filter((value) => value.includes(',') && MATCHERS[flag](event, value))
      .flatMap((value) => termsOf(flag, value)),
  ];
  return {
    keeps(event: AuditEvent): boolean {
      const matched = termsMatching(event);
      for (const term of matched) unmatched.delete(term);
      return (keepsAll || matched.length > 0) && !matched.some(isExclusion);
    },
    /** The terms that no event has matched so far. Such a term may be a typo, which would leave a gap in the export. */
    unmatched: () => [...unmatched].map((term) => `--${flag} ${term}`),
  };
}
