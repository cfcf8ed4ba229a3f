import type { JsonObject } from '../../src/model/manifest/json.js';
import type { ObjectRef } from '../../src/model/manifest/object-ref.js';
import { Shape } from '../../src/model/schema/shape.js';
import { isBuiltInGroup } from '../../src/sources/helm/api-migration.js';

// As much of the OpenAPI schema as tests without a server need: which lists have keys, and which types have defaults.
// What depends on the whole schema is tested against a real API server.

const PREFIX = 'io.k8s.api.';

const ref = (type: string): JsonObject => ({ $ref: PREFIX + type });
const map = (values: JsonObject = {}): JsonObject => ({ type: 'object', additionalProperties: values });
const atomicMap: JsonObject = { ...map(), 'x-kubernetes-map-type': 'atomic' };
const keyed = (key: string, items: JsonObject = {}): JsonObject => ({
  type: 'array',
  items,
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': [key],
  'x-kubernetes-patch-merge-key': key,
  'x-kubernetes-patch-strategy': 'merge',
});

const metadata = ref('ObjectMeta');
const types: Record<string, JsonObject> = {
  ObjectMeta: { labels: map(), annotations: map() },
  ConfigMap: { metadata, data: map() },
  Secret: { metadata, data: map({ format: 'byte' }) },
  Service: { metadata, spec: ref('ServiceSpec') },
  ServiceSpec: { selector: atomicMap, ports: keyed('port', ref('ServicePort')) },
  ServicePort: {},
  Deployment: { metadata, spec: ref('DeploymentSpec') },
  DeploymentSpec: {
    selector: { ...ref('LabelSelector'), 'x-kubernetes-map-type': 'atomic' },
    template: ref('PodTemplateSpec'),
  },
  LabelSelector: { matchLabels: map() },
  PodTemplateSpec: { metadata, spec: ref('PodSpec') },
  PodSpec: { containers: keyed('name', ref('Container')), volumes: keyed('name', ref('Volume')) },
  Volume: {},
  Container: {
    env: keyed('name'),
    ports: keyed('containerPort'),
    volumeMounts: keyed('mountPath'),
    resources: ref('ResourceRequirements'),
  },
  ResourceRequirements: { limits: map(ref('Quantity')), requests: map(ref('Quantity')) },
  Quantity: {},
};

// Fields that are not listed here must not look as if the server pruned them.
const definitions = Object.fromEntries(
  Object.entries(types).map(([name, properties]) => [
    PREFIX + name,
    { properties, 'x-kubernetes-preserve-unknown-fields': true },
  ]),
);

export function shapeOf({ apiVersion, kind }: ObjectRef): Shape {
  return isBuiltInGroup(apiVersion) ? new Shape(ref(kind), definitions, true) : Shape.unknown;
}
