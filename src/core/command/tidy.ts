// Undoes what phones, editors, shells and other tools do to a command's tokens.
import { DURATION_TERM } from '../duration.ts';
import {
  applyRewrites,
  dropEmphasis,
  joinNeighbours,
  joinQuoted,
  matchRun,
  type Rewrite,
  rewriteWithin,
  tokenise,
} from './tokens.ts';

const ANY = /^/;
const NO_SETTING = /^(?![a-z]+=|-)/i;
const PROGRAM = /^(?:[$%❯]|sudo|AWS_PROFILE=.*|\/.*|\$?(?:[.~].*\/)?(?:eksctl|aws))$/i;

const AWS_SIZE = String.raw`(min|max|desired)(?:Size|Capacity)["\\ ]*[:=]["\\ ]*([^ ,"\\{}:=]+)`;
const JSON_MARKS = String.raw`[ ,"\\{}]*`;
const AWS_SIZES = `(?:--scaling-config[= ]|"?scalingConfig"?[:=])?(?:[ "{\\\\]{0,8})(?:${AWS_SIZE}${JSON_MARKS})+`;

const asSizes = (found: string) =>
  [...found.matchAll(new RegExp(AWS_SIZE, 'gi'))].map(([, field, size]) => `${field}=${size}`).join(' ');

/** The rules, in the order in which they are applied. Each example is the typed text, then the resulting tokens. */
export const TIDYINGS: { name: string; example: [string, ...string[]]; apply: Rewrite }[] = [
  { name: 'code marks', example: ['`max=5`', 'max=5'], apply: rewriteWithin(/`/g, '') },
  {
    name: "a shell's line continuation",
    example: ['-c prod \\ -n web', '-c', 'prod', '-n', 'web'],
    apply: rewriteWithin(/\\$/, ''),
  },
  { name: 'curly and single quotes', example: ['“prod/web”', '"prod/web"'], apply: rewriteWithin(/[“”„‘’']/g, '"') },
  { name: 'bold and italics', example: ['*prod/web* _max=5_', 'prod/web', 'max=5'], apply: dropEmphasis },
  {
    name: 'a value in bold or italics',
    example: ['max=*5*', 'max=5'],
    apply: rewriteWithin(/=([*_])([^*_]+)\1$/, '=$2'),
  },
  { name: 'two hyphens made a dash', example: ['—name', '--name'], apply: rewriteWithin(/^[–—](?=[a-z]{2})/i, '--') },
  { name: 'a dash for a hyphen or a minus', example: ['max=−1', 'max=-1'], apply: rewriteWithin(/[‐‑–—−]/g, '-') },
  {
    name: 'one hyphen for two',
    example: ['-max', '--max'],
    apply: rewriteWithin(/^-(?=(min|max|desired|nodes(-min|-max)?)(=|$))/i, '--'),
  },
  {
    name: 'a prompt and a program in front',
    example: ['$ ./eksctl scale', 'scale'],
    apply: (tokens) => {
      const first = tokens.findIndex((token) => !PROGRAM.test(token.replaceAll('"', '')));
      return first < 0 ? [] : tokens.slice(first);
    },
  },
  {
    name: "another tool's word for status",
    example: ['get nodegroup', 'status'],
    apply: matchRun('get (?:nodegroups?|ng)|eks (?:describe-nodegroup|list-nodegroups)', () => 'status'),
  },
  {
    name: "the AWS CLI's words for scale",
    example: ['eks update-nodegroup-config', 'scale'],
    apply: matchRun(
      'eks update-nodegroup-config|autoscaling (?:set-desired-capacity|update-auto-scaling-group)',
      () => 'scale',
    ),
  },
  {
    name: "AWS's scaling config, in shorthand or JSON",
    example: ['--scaling-config "{"minSize": 1, "maxSize": 8}"', 'min=1', 'max=8'],
    apply: matchRun(AWS_SIZES, asSizes),
  },
  {
    name: 'a sign before the equals sign',
    example: ['max += 2', 'max=+', '2'],
    apply: applyRewrites(
      joinNeighbours(/\b(min|max|desired|cpu|memory|gpu)$/i, /^[+-]=/),
      rewriteWithin(/\b(min|max|desired|cpu|memory|gpu)([+-])=/gi, '$1=$2'),
    ),
  },
  {
    name: 'spaces around the equals sign',
    example: ['min = 2 max=+ 2', 'min=2', 'max=+2'],
    apply: applyRewrites(joinNeighbours(ANY, /^=/), joinNeighbours(/=[+-]?$/, /^(?![a-z]+=)/i)),
  },
  {
    name: 'settings in a list',
    example: ['min=2,max=5', 'min=2', 'max=5'],
    apply: rewriteWithin(
      /([\d%]|\d[kmgtp]i?b?)[,;](?=(?:min|max|desired|for)(?:[:=]|$)|(?:cpu|memory|gpu|at|until|remove|drain|except)=)/gi,
      '$1 ',
    ),
  },
  {
    name: 'a colon or a space for the equals sign',
    example: ['min: 2 max 5', 'min=2', 'max=5'],
    apply: applyRewrites(
      joinNeighbours(/^((min|max|desired|cpu|memory|for|at|until|since):?|gpu:)$/i, /^[+-]?\d/, ':'),
      rewriteWithin(/^(min|max|desired|cpu|memory|gpu|for|at|until|since)::?(?=[+-]?\d)/i, '$1='),
    ),
  },
  {
    name: 'a space before the unit of memory',
    example: ['memory=400 Gi', 'memory=400Gi'],
    apply: joinNeighbours(/^memory=[+-]?[\d.]+$/i, /^[kmgtp]i?b?[,;.]?$/i),
  },
  {
    name: 'a duration in words',
    example: ['for=1 hour 30 min', 'for=1hour30min'],
    apply: matchRun(`"?(?:for|since)=(?:${DURATION_TERM} ?)+[,;."]*`, (found) => found.replaceAll(' ', '')),
  },
  {
    name: 'spaces in a list of nodes',
    example: ['remove=a, b', 'remove=a,b'],
    apply: joinNeighbours(/^remove=.*,$/i, NO_SETTING),
  },
  { name: 'a comma after a setting', example: ['max=5,', 'max=5'], apply: rewriteWithin(/(=[^,;]+)[,;]$/, '$1') },
  {
    name: 'a full stop at the end',
    example: ['max=5.', 'max=5'],
    apply: (tokens) => tokens.map((token, at) => (at === tokens.length - 1 ? token.replace(/(\w)\.$/, '$1') : token)),
  },
  {
    name: 'spaces around the slash',
    example: ['prod / web', 'prod/web'],
    apply: applyRewrites(joinNeighbours(/\w$/, /^\//), joinNeighbours(/\w\/$/, ANY)),
  },
  {
    name: 'spaces in a list of names',
    example: ['prod/web , api, gpu', 'prod/web,api,gpu'],
    apply: applyRewrites(joinNeighbours(ANY, /^,$/), joinNeighbours(/,$/, NO_SETTING)),
  },
  { name: 'quotes', example: ['"prod/batch workers"', 'prod/batch workers'], apply: joinQuoted },
];

const tidy = applyRewrites(...TIDYINGS.map(({ apply }) => apply));

/** Splits a command into tidied words. The reason must already have been removed. */
export const wordsOf = (text: string, clusterNames: string[] = []) => tidy(tokenise(text), clusterNames);
