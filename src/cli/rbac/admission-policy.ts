// RBAC cannot grant a patch of one field. `patch nodepools` alone would also allow a new template, which rolls every node.

const API = 'admissionregistration.k8s.io/v1';

export const LIMITS_POLICY = 'nodegroup-bot-limits-only';

/** A CEL expression that holds if `path` is the same in the old and the new object, apart from these keys. */
function sameExcept(path: string, keys: string[]): string {
  const [next, old] = [`object.${path}`, `oldObject.${path}`];
  const isExempt = `key in [${keys.map((key) => `'${key}'`).join(', ')}]`;
  return `dyn(${next}).all(key, ${isExempt} || (key in dyn(${old}) && dyn(${next})[key] == dyn(${old})[key])) && dyn(${old}).all(key, ${isExempt} || key in dyn(${next}))`;
}

/** A policy that holds the members of `group`, and nobody else, to a NodePool's limits. */
export const limitsOnlyPolicy = (group: string): object[] => [
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: LIMITS_POLICY },
    spec: {
      failurePolicy: 'Fail',
      matchConstraints: {
        resourceRules: [
          { apiGroups: ['karpenter.sh'], apiVersions: ['*'], operations: ['UPDATE'], resources: ['nodepools'] },
        ],
      },
      matchConditions: [
        { name: 'is-the-bot', expression: `has(request.userInfo.groups) && '${group}' in request.userInfo.groups` },
      ],
      validations: [
        sameExcept('spec', ['limits']),
        // The API server itself changes these with every write.
        sameExcept('metadata', ['generation', 'managedFields', 'resourceVersion']),
      ].map((expression) => ({ expression, reason: 'Forbidden', message: `${group} may change only spec.limits` })),
    },
  },
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: LIMITS_POLICY },
    spec: { policyName: LIMITS_POLICY, validationActions: ['Deny'] },
  },
];
