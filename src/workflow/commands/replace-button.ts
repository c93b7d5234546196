// The Replace button, on an alert.

import { replacementSchema } from '../../core/buttons/replace.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import { admitClick, type ButtonHandler } from './buttons.ts';
import { proposeReplacement, replacementKey } from './replace.ts';

export const onReplace: ButtonHandler = async (context, press) => {
  const { cluster: alias, group, instances } = replacementSchema.parse(JSON.parse(press.value));
  const cluster = context.config.clusters.find((one) => one.alias === alias);
  if (!cluster) return { kind: 'refused', refusal: UNCONFIGURED };
  const admitted = await admitClick(context, press, {
    key: replacementKey(instances),
    groups: [{ cluster, name: group }],
    fallbackReason: 'Not Ready',
  });
  if (admitted.kind === 'refused') return admitted;
  const { caller, reason } = admitted;
  return proposeReplacement(context, caller, { verb: 'replace', cluster: alias, nodes: instances, reason });
};
