import { runBin } from '../support/processes.ts';
import { expect, test } from '../support/test.ts';

test('validate passes a good file with no other setting', async () => {
  expect(await runBin(['validate', 'nodegroup.example.yml'])).toEqual({
    code: 0,
    stdout: 'nodegroup.example.yml is valid: 2 clusters.\n',
    stderr: '',
  });
});

test('validate names every mistake, in the order of their lines', async ({ empty: stage }) => {
  const { NODEGROUP_CONFIG } = stage.environment('clusters:\n  prod:\n    readOnly: 1\n    region: Ireland');
  const { code, stderr } = await runBin(['validate'], { NODEGROUP_CONFIG });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/line 3: .*readOnly.*\n.*line 4: .*region/)]);
});
