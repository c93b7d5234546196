import { plural } from '../../core/sizes.ts';
import type { Finding } from './finding.ts';

/** Merges the passed checks into one line for each subject. The subject is the text before the first colon. */
function mergeBySubject(passed: Finding[]): Finding[] {
  const subjects = new Map<string, string[]>();
  for (const { text } of passed) {
    const [subject = '', ...rest] = text.split(': ');
    subjects.set(subject, [...(subjects.get(subject) ?? []), rest.join(': ')]);
  }
  return [...subjects].map(([subject, facts]) => ({ level: 'ok', text: `${subject}: ${facts.join('; ')}` }));
}

/** Lists failures first, then warnings, then the passed checks. */
export function report(findings: Finding[]): string[] {
  const distinct = [...new Map(findings.map((finding) => [finding.text, finding])).values()];
  const at = (wanted: Finding['level']) => distinct.filter(({ level }) => level === wanted);
  const passed = at('warn').length ? 'No check failed, but see the warnings.' : 'Every check passed.';
  return [
    ...[...at('FAIL'), ...at('warn'), ...mergeBySubject(at('ok'))].map(
      ({ level, text }) => `${level.padEnd(4)}  ${text}`,
    ),
    'note  Write permission is untested: doctor changes no group. A first change on a scratch group will show it.',
    at('FAIL').length ? `${plural(at('FAIL').length, 'check')} failed.` : passed,
  ];
}
