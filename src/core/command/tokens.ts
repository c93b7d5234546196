// Building blocks for rewriting a list of tokens. A token is the text between two spaces.

export type Rewrite = (tokens: string[], clusterNames: string[]) => string[];

export const tokenise = (text: string) => text.split(' ').filter(Boolean);

export const applyRewrites =
  (...rewrites: Rewrite[]): Rewrite =>
  (tokens, clusterNames) =>
    rewrites.reduce((sofar, rewrite) => rewrite(sofar, clusterNames), tokens);

/** Replaces within each token. A space in the replacement splits it. */
export const rewriteWithin =
  (pattern: RegExp, replacement: string): Rewrite =>
  (tokens) =>
    tokens.flatMap((token) => tokenise(token.replace(pattern, replacement)));

/** Joins two neighbouring tokens when the first matches `left` and the second matches `right`. */
export const joinNeighbours =
  (left: RegExp, right: RegExp, between = ''): Rewrite =>
  (tokens) => {
    const joined: string[] = [];
    for (const token of tokens) {
      const last = joined.at(-1);
      if (last !== undefined && right.test(token) && left.test(last))
        joined[joined.length - 1] = last + between + token;
      else joined.push(token);
    }
    return joined;
  };

/** Replaces each run of whole tokens that matches `pattern`. A space in `pattern` separates two tokens. */
export function matchRun(pattern: string, replace: (found: string) => string): Rewrite {
  const whole = new RegExp(`(?<=^| )(?:${pattern})(?= |$)`, 'gi');
  return (tokens) => tokenise(tokens.join(' ').replace(whole, replace));
}

const KEYWORD =
  /^["_]?(?:(?:scale|status|history|handover|undo|wake|sleep|(?:un)?freeze|help|eksctl|aws|get|ng|nodegroups?|min|max|desired|for)(?![\w*/,-])|[a-z]+[+-]?=|[-–—]{2}|[–—]|-[a-z]\d*(?![\w*/,-])|\/nodegroup )/i;

/**
 * `*eu/web*` could be bold text or a glob. It counts as bold if it starts with a cluster's name, or if another token
 * names a cluster.
 */
function isGlob(inside: string, outside: string[], clusterNames: string[]): boolean {
  const names = clusterNames.map((name) => name.toLowerCase());
  const others = outside.map(
    (token) => /^(?:-c=?|\S*=)?["*_]*([^"*/,]*?)[_.]?(?:["*/,]|$)/.exec(token.toLowerCase())?.[1],
  );
  const start = inside.toLowerCase().replace(/^["_]*(-c)?|"/g, '');
  return !KEYWORD.test(inside) && !names.some((name) => start.startsWith(name) || others.includes(name));
}

export const dropEmphasis: Rewrite = (typed, clusterNames) => {
  const tokens = [...typed];
  for (let first = 0; first < tokens.length; first++) {
    const [, mark] = /^([*_])./.exec(tokens[first] ?? '') ?? [];
    if (!mark) continue;
    const last = tokens.findIndex(
      (token, at) => at >= first && token.endsWith(mark) && token.length > (at === first ? 2 : 1),
    );
    if (last < 0) continue;
    const inside = tokens
      .slice(first, last + 1)
      .join(' ')
      .slice(1, -1);
    if (mark === '*' && isGlob(inside, tokens.toSpliced(first, last - first + 1), clusterNames)) continue;
    tokens.splice(first, last - first + 1, ...tokenise(inside));
    first = last;
  }
  return tokens;
};

/** A quote that is never closed is dropped. */
export const joinQuoted: Rewrite = (tokens) =>
  (tokens.join(' ').match(/(?:"[^"]*"|[^ ])+/g) ?? []).map((token) => token.replaceAll('"', '')).filter(Boolean);
