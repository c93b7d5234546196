import { expect, test } from 'vitest';
import { planChange } from '../../src/core/node-group/plan.ts';
import { warningsFor } from '../../src/core/node-group/warnings.ts';
import { plainText } from '../../src/core/phrase.ts';
import { BOUNDS, pickFields } from '../../src/core/sizes.ts';
import { clusterWith, groupAt } from '../support/groups.ts';

const nightly = (sizes) => ({
  scheduled: [{ name: 'nightly', sizes, recurrence: '0 20 * * *', timeZone: 'Europe/Berlin' }],
});

const PROTECTED = { instances: [{ id: 'i-1', state: 'in-service', isProtected: true }] };
const STANDBY = { instances: [{ id: 'i-1', state: 'standby', isProtected: false }] };

function warningsOn(traits, asked, previewContext) {
  const group = groupAt(traits.at ?? '0/4/8', traits);
  const found = warningsFor({
    cluster: clusterWith(),
    group,
    previewContext: { scheduled: [], othersEmpty: false, remarks: [], ...previewContext },
    plan: planChange(group, asked).plan,
    newBounds: pickFields(asked, BOUNDS),
  });
  return found.map(({ text }) => plainText(text));
}

test.for([
  [
    { health: [{ code: 'AsgInstanceLaunchFailures', message: 'No capacity.' }] },
    { max: 9 },
    {},
    'AsgInstanceLaunchFailures',
  ],
  [{ suspended: ['Launch'] }, { min: 6 }, {}, 'Launch is suspended'],
  [{ suspended: ['Terminate'] }, { max: 2 }, {}, 'Terminate is suspended'],
  [PROTECTED, { max: 2 }, {}, '1 instance with scale-in protection'],
  [STANDBY, { desired: 0 }, {}, '1 instance on standby, outside desired, which stays'],
  [{}, { max: 9 }, { isRefreshing: true }, 'An instance refresh is replacing'],
  [{}, { max: 9 }, { scheduled: [{ name: 'end', sizes: { max: 0 }, isCapacityBlock: true }] }, 'leave it as it is'],
  [{}, { max: 9 }, nightly({ max: 2 }), 'with max=2 on the schedule 0 20 * * * (Europe/Berlin)'],
  [{}, { max: 9 }, { scheduled: undefined }, 'could not read'],
  [{ unit: 'vcpu' }, { max: 9 }, {}, 'vCPU units'],
  [
    { tagKeys: ['aws:cloudformation:stack-name'] },
    { max: 9 },
    {},
    'CloudFormation manages prod/web and will revert this at its next stack update. To keep it, commit max=9',
  ],
  [{ tagKeys: ['aws:cloudformation:stack-name', 'alpha.eksctl.io/nodegroup-name'] }, { max: 9 }, {}, 'eksctl manages'],
  [{ tagKeys: ['crossplane-kind'] }, { max: 9 }, {}, 'Crossplane'],
  [{ tagKeys: ['services.k8s.aws/controller-version'] }, { max: 9 }, {}, 'ACK'],
  [{ tagKeys: ['sigs.k8s.io/cluster-api-provider-aws/cluster/prod'] }, { max: 9 }, {}, 'Cluster API'],
  [{ at: '0/0/2' }, { max: 9 }, {}, 'raising max starts nothing'],
  [{}, { desired: 0 }, { othersEmpty: true }, 'last populated group'],
])('%j with %j warns', ([traits, asked, previewContext, warning]) => {
  expect(warningsOn(traits, asked, previewContext)).toEqual([expect.stringContaining(warning)]);
});

test.for([
  [{ suspended: ['AZRebalance'] }, { min: 6 }, {}],
  [{ suspended: ['Launch'] }, { max: 2 }, {}],
  [{ suspended: ['Terminate'], ...PROTECTED }, { max: 9 }, {}],
  [STANDBY, { desired: 1 }, {}],
  [{}, { max: 9 }, nightly({ min: 1 })],
  [{ suspended: ['ScheduledActions'] }, { max: 9 }, nightly({ max: 2 })],
  [{ suspended: ['ScheduledActions'] }, { max: 9 }, { scheduled: undefined }],
  [{ at: '0/0/2' }, { min: 1, max: 9 }, {}],
  [{}, { desired: 1 }, { othersEmpty: true }],
])('%j with %j does not', ([traits, asked, previewContext]) => {
  expect(warningsOn(traits, asked, previewContext)).toEqual([]);
});
