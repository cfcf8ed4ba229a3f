/** A cluster that holds `objects`, for an account that may read every kind but the `forbidden` ones. */
export function lookupOf(objects = [], forbidden = []) {
  const list = async (kind, namespace) =>
    forbidden.includes(kind)
      ? undefined
      : objects.filter((each) => each.kind === kind && (!namespace || each.metadata.namespace === namespace));
  return {
    list,
    get: async (kind, name, namespace) => {
      const listed = await list(kind, namespace);
      return listed && (listed.find(({ metadata }) => metadata.name === name) ?? null);
    },
    crdNameOf: async ({ apiVersion, kind }) => `${kind.toLowerCase()}s.${apiVersion.split('/')[0]}`,
    seesEveryNamespace: true,
  };
}

export const inCluster = (kind, address, rest = {}, metadata = {}) => {
  const [name, namespace] = address.split('/').reverse();
  return { apiVersion: 'v1', kind, metadata: { name, namespace, ...metadata }, ...rest };
};

export const ofRelease = (name, namespace = 'shop') => ({
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
});

export const webhook = (rest = {}, metadata = {}, kind = 'ValidatingWebhookConfiguration') => {
  const clientConfig = { service: { namespace: 'gate', name: 'checker' } };
  return inCluster(kind, 'gate', { webhooks: [{ name: 'check.example.com', clientConfig, ...rest }] }, metadata);
};

export const unanswered = (words = 'no endpoints available for service "checker"') =>
  `Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://checker.gate.svc:443/?timeout=10s": ${words}`;

export const widgetSchema = (...fields) => ({
  type: 'object',
  properties: {
    spec: { type: 'object', properties: Object.fromEntries(fields.map((key) => [key, { type: 'string' }])) },
  },
});
export const widgetCrd = (...fields) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    names: { kind: 'Widget' },
    versions: [{ name: 'v1', schema: { openAPIV3Schema: widgetSchema(...fields) } }],
  },
});
