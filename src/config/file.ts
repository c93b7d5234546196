import { readFileSync } from 'node:fs';
import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from 'yaml';
import type { z } from 'zod';
import type { Config } from '../core/cluster/cluster.ts';
import { groupBy } from '../core/lists.ts';
import { nearest } from '../core/names.ts';
import { clip } from '../core/phrase.ts';
import { plural } from '../core/sizes.ts';
import { contradictions, type Mistake, toClusters } from './clusters.ts';
import { MOST_LEVELS, offsetOfDeepNesting } from './nesting.ts';
import { fileSchema } from './schema.ts';
import { SetupError } from './setup-error.ts';

const MOST_LINES = 50;
const TEXT_KEYS: unknown[] = ['accountId', 'name', 'externalId', 'owner', 'protect', 'ignore'];

/**
 * Keeps keys and text values as they were written. Read as a number, the account ID 012345678901 would lose its zero.
 */
function keepDigitsAsText(document: Document) {
  visit(document, {
    Pair(_, { key, value }) {
      const isText = isScalar(key) && TEXT_KEYS.includes(key.value);
      for (const node of isText ? [key, ...(isSeq(value) ? value.items : [value])] : [key]) {
        if (isScalar(node) && typeof node.value === 'number') node.value = node.source;
      }
    },
  });
}

/** The node that each alias names, if any. The library's own `resolve` reads the whole document for each alias. */
type Anchors = Map<Alias, Node | undefined>;

function anchorsOf(document: Document): Anchors {
  const latest = new Map<string, Node>();
  const anchors: Anchors = new Map();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) anchors.set(node, latest.get(node.source));
      else if (node.anchor) latest.set(node.anchor, node);
    },
  });
  return anchors;
}

/** Returns the YAML node of a key or list item, and its value. Aliases and merge keys are followed to their anchors. */
function childOf(anchors: Anchors, parent: unknown, step: PropertyKey): [keyNode: unknown, value: unknown] | undefined {
  const node = isAlias(parent) ? anchors.get(parent) : parent;
  if (isSeq(node)) return [node.items[Number(step)], node.items[Number(step)]];
  if (!isMap(node)) return undefined;
  const pairAt = (name: PropertyKey) => node.items.find(({ key }) => isScalar(key) && key.source === name);
  const pair = pairAt(step);
  if (pair) return [pair.key, pair.value];
  const merged = pairAt('<<')?.value;
  return (isSeq(merged) ? merged.items : [merged]).map((source) => childOf(anchors, source, step)).find(Boolean);
}

/** The offset of the deepest part of `path` that the file spells out. */
function offsetOf(document: Document, anchors: Anchors, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const [keyNode, value] = childOf(anchors, node, step) ?? [];
    if (!isNode(keyNode)) break;
    offset = keyNode.range?.[0] ?? offset;
    node = value;
  }
  return offset;
}

function keysAt(tree: unknown, [step, ...rest]: string[]): string[] {
  if (!(tree instanceof Map)) return [];
  return step === undefined ? [...tree.keys()].map(String) : keysAt(tree.get(step), rest);
}

function mistakesOf(issue: z.core.$ZodIssue): Mistake[] {
  if (issue.code !== 'unrecognized_keys') return [issue];
  const known = issue.message.split(' ');
  return issue.keys.map((key) => {
    const guess = nearest(key, known);
    return {
      path: [...issue.path, key],
      message: `is not a key here. ${guess ? `Did you mean ${guess}?` : `Use: ${known.join(', ')}`}`,
    };
  });
}

function toValue(document: Document, name: string, { mapAsMap = false } = {}): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000, mapAsMap }) ?? {};
  } catch (error) {
    if (error instanceof RangeError)
      throw new SetupError(`${name}: an anchor includes itself, or anchors are nested too deeply. Check each <<: key.`);
    const hint = 'An alias needs an earlier &anchor, and a glob that begins with * needs quotes';
    throw new SetupError(`${name}: ${error instanceof Error ? error.message : error}. ${hint}.`);
  }
}

/** One line for each mistake, in the file's order. A mistake in an anchor is one mistake, however many keys share it. */
function describeMistakes(document: Document, mistakes: Mistake[], at: (offset: number) => string): string {
  const anchors = anchorsOf(document);
  const located = mistakes
    .map((mistake) => ({ ...mistake, offset: offsetOf(document, anchors, mistake.path) }))
    .sort((a, b) => a.offset - b.offset);
  const distinct = groupBy(located, ({ offset, path, message }) => `${offset} ${String(path.at(-1))} ${message}`);
  const lines = [...distinct.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const shared = others.length ? ` (also in ${plural(others.length, 'other place')}, through an anchor)` : '';
    return `${at(first.offset)}: ${clip(first.path.join('.'), 200) || 'the file'} ${first.message}${shared}`;
  });
  const left = lines.length - MOST_LINES;
  return [...lines.slice(0, MOST_LINES), ...(left > 0 ? [`And ${plural(left, 'more mistake')}.`] : [])].join('\n');
}

export function parseConfig(source: string, name: string): Config {
  const lineCounter = new LineCounter();
  // Text copied from a web page can contain no-break spaces, and no config value may contain one.
  const text = source.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  const tooDeepAt = offsetOfDeepNesting(text);
  if (tooDeepAt !== undefined)
    throw new SetupError(
      `${name}, line ${text.slice(0, tooDeepAt).split('\n').length}: this is nested more than ${MOST_LEVELS} levels deep. Check its brackets and indentation.`,
    );
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number) => `${name}, line ${Math.max(lineCounter.linePos(offset).line, 1)}`;
  // Check aliases before syntax errors, because an unquoted key such as *-gpu causes misleading errors after it.
  for (const [alias, anchor] of anchorsOf(document))
    if (!anchor)
      throw new SetupError(
        `${at(alias.range?.[0] ?? 0)}: *${clip(alias.source, 100)} names no earlier anchor. If it is a glob, put it in quotes.`,
      );
  const [syntaxError] = document.errors;
  if (syntaxError)
    throw new SetupError(`${at(syntaxError.pos[0])}: ${syntaxError.message}. The file must be YAML, saved as UTF-8.`);
  if (text.includes('\0'))
    throw new SetupError(`${at(text.indexOf('\0'))}: this is not UTF-8 text. Save the file as UTF-8.`);

  keepDigitsAsText(document);
  const parsed = fileSchema.safeParse(toValue(document, name));
  const ordered = toValue(document, name, { mapAsMap: true });
  const clusters = parsed.success ? toClusters(parsed.data, (path) => keysAt(ordered, path)) : [];
  const mistakes = parsed.success ? contradictions(parsed.data, clusters) : parsed.error.issues.flatMap(mistakesOf);
  if (parsed.success && !mistakes.length) return { command: parsed.data.command ?? '/nodegroup', clusters };

  throw new SetupError(describeMistakes(document, mistakes, at));
}

export function loadConfig(path: string): Config {
  let source: string;
  try {
    source = readFileSync(path, 'utf8');
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    throw new SetupError(
      `Cannot read the config (${cause}). Start from nodegroup.example.yml, and name your copy in NODEGROUP_CONFIG.`,
    );
  }
  return parseConfig(source, path);
}
