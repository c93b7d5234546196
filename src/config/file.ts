import { readFileSync } from 'node:fs';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import type { Config } from '../core/cluster/cluster.ts';
import { nearest } from '../core/names.ts';
import { clip } from '../core/phrase.ts';
import { contradictions, type Mistake, toClusters } from './clusters.ts';
import { fileSchema } from './schema.ts';
import { SetupError } from './setup-error.ts';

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

/** Returns the YAML node of a key or list item, and its value. Aliases and merge keys are followed to their anchors. */
function childOf(
  document: Document,
  parent: unknown,
  step: PropertyKey,
): [keyNode: unknown, value: unknown] | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) return [node.items[Number(step)], node.items[Number(step)]];
  if (!isMap(node)) return undefined;
  const pairAt = (name: PropertyKey) => node.items.find(({ key }) => isScalar(key) && key.source === name);
  const pair = pairAt(step);
  if (pair) return [pair.key, pair.value];
  const merged = pairAt('<<')?.value;
  return (isSeq(merged) ? merged.items : [merged]).map((source) => childOf(document, source, step)).find(Boolean);
}

/** The offset of the deepest part of `path` that the file spells out. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const [keyNode, value] = childOf(document, node, step) ?? [];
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
    const hint = 'An alias needs an earlier &anchor, and a glob that begins with * needs quotes';
    throw new SetupError(`${name}: ${error instanceof Error ? error.message : error}. ${hint}.`);
  }
}

export function parseConfig(source: string, name: string): Config {
  const lineCounter = new LineCounter();
  // Text copied from a web page can contain no-break spaces, and no config value may contain one.
  const text = source.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number) => `${name}, line ${Math.max(lineCounter.linePos(offset).line, 1)}`;
  // Check aliases before syntax errors, because an unquoted key such as *-gpu causes misleading errors after it.
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      throw new SetupError(
        `${at(alias.range?.[0] ?? 0)}: *${clip(alias.source, 100)} names no earlier anchor. If it is a glob, put it in quotes.`,
      );
    },
  });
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

  const lines = mistakes
    .map((mistake) => ({ ...mistake, offset: offsetOf(document, mistake.path) }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, path, message }) => `${at(offset)}: ${clip(path.join('.'), 200) || 'the file'} ${message}`);
  throw new SetupError(lines.join('\n'));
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
