export const CONTAINER = 'object.spec.template.spec.containers[0]';

/** Has the API server refuse dry runs or real writes, as a label says and kubectl's aside, and quote the CEL list `quoted`. */
export function quotingPolicy(namespace, quoted) {
  const items = [
    {
      kind: 'ValidatingAdmissionPolicy',
      spec: {
        matchConstraints: {
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
          resourceRules: [
            { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] },
          ],
        },
        validations: [
          {
            expression: `request.options.?fieldManager.orValue('').startsWith('kubectl') || object.metadata.labels[?'refuse'].orValue('') != (request.dryRun ? 'plans' : 'runs')`,
            messageExpression: `'saw ' + (${quoted}).join(' and ')`,
          },
        ],
      },
    },
    { kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: namespace, validationActions: ['Deny'] } },
  ].map((item) => ({ apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: namespace }, ...item }));
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}
