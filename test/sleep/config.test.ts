import { parseConfig } from '../../src/config/file.ts';
import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

const fileWith = ({
  awake = 'mon-fri 07:00-20:00',
  zone = 'Europe/Berlin',
  holidays = '[2027-01-01]',
} = {}) => `clusters:
  dev:
    region: eu-west-1
    approvers: [U0AAAAAAA]
    sleep:
      channel: C0DDDDDDD
      awake: ${awake}
      zone: ${zone}
      holidays: ${holidays}
`;

test.for([
  [{ awake: 'mon-fry 07:00-20:00' }, /line 7: clusters.dev.sleep.awake has "mon-fry"/],
  [
    { awake: '\n        - mon 07:00-20:00\n        - sat 09:00-25:00' },
    /line 9: clusters.dev.sleep.awake.1 has a time/,
  ],
  [{ awake: '[mon,wed 07:00-20:00]' }, /line 7: .* in quotes/],
  [{ awake: '[]' }, /line 7: clusters.dev.sleep.awake must be a window/],
  [{ zone: 'CET' }, /line 8: clusters.dev.sleep.zone must be/],
  [{ zone: '"+01:00"' }, /line 8: clusters.dev.sleep.zone must be/],
  [{ holidays: '[2027-02-30]' }, /line 9: clusters.dev.sleep.holidays.0 must be a date/],
])('%j is refused with its line', ([wrong, message]) => {
  expect(() => parseConfig(fileWith(wrong), 'the file')).toThrow(message);
});

test('sleep is refused under defaults', () => {
  expect(() => parseConfig(`defaults: { sleep: {} }\n${fileWith()}`, 'the file')).toThrow(
    /line 1: defaults.sleep is refused/,
  );
});

test('validate prints the next sleep and the next wake, in the zone of the schedule', async ({ empty: stage }) => {
  const { NODEGROUP_CONFIG } = stage.environment(fileWith());
  const { stdout } = await runBin(['validate'], { NODEGROUP_CONFIG });
  expect(stdout).toMatch(/^dev .*next sleeps (Mon|Tue|Wed|Thu|Fri) [\d-]+ 20:00.*\(Europe\/Berlin\)/m);
  expect(stdout).toMatch(/wakes (Mon|Tue|Wed|Thu|Fri) [\d-]+ 07:00/);
});
