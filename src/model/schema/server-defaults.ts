import { child, dig, isObject, type Json, objectAt, same, textAt, type Value } from '../manifest/json.js';
import { meansAbsent, type FieldInParent } from './emptiness.js';

/** The struct that holds the field, live and in the record. */
export interface Siblings {
  live: Value;
  recorded: Value;
}

type Default = Json | ((value: Value, siblings: Siblings) => boolean);

const anything = (): boolean => true;
const oneOf =
  (...choices: Json[]): Default =>
  (value) =>
    choices.some((choice) => same(choice, value));
const copyOf =
  (key: string): Default =>
  (value, { live, recorded }) =>
    [live, recorded].some((side) => same(child(side, key), value));

/**
 * What the API server fills in without its schema saying so, by Go type and field. Ownership
 * settles most fields; this is for those that a person owns only because they recreated the
 * object or replaced a list, and for what a dry run derives from a change.
 */
const DEFAULTS: Record<string, Record<string, Default>> = {
  PodSpec: {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    enableServiceLinks: true,
    preemptionPolicy: 'PreemptLowerPriority',
    priority: 0,
    serviceAccount: (value, { live }) => value === child(live, 'serviceAccountName'),
    serviceAccountName: (value, { recorded }) => value === child(recorded, 'serviceAccount'),
  },
  Container: {
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    imagePullPolicy: (value, { live, recorded }) =>
      [live, recorded ?? live].some(
        (side) => value === (/(^|\/)[^:@/]+(:latest)?$/.test(textAt(side, 'image') ?? '') ? 'Always' : 'IfNotPresent'),
      ),
  },
  ContainerPort: { protocol: 'TCP' },
  Probe: { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  HTTPGetAction: { scheme: 'HTTP', path: '/' },
  ObjectFieldSelector: { apiVersion: 'v1' },
  ResourceFieldSelector: { divisor: '0' },
  Volume: {
    emptyDir: (value, { recorded }) =>
      same(value, {}) && Object.values(objectAt(recorded)).filter(Boolean).length === 1,
  },
  ConfigMapVolumeSource: { defaultMode: 420 },
  SecretVolumeSource: { defaultMode: 420 },
  DownwardAPIVolumeSource: { defaultMode: 420 },
  ProjectedVolumeSource: { defaultMode: 420 },
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  DeploymentSpec: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 },
  DeploymentStrategy: { type: 'RollingUpdate' },
  RollingUpdateDeployment: { maxSurge: '25%', maxUnavailable: '25%' },
  ReplicaSetSpec: { replicas: 1 },
  ReplicationControllerSpec: {
    replicas: 1,
    selector: (value, { live }) => same(value, dig(live, 'template', 'metadata', 'labels')),
  },
  StatefulSetSpec: { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady' },
  StatefulSetUpdateStrategy: { type: 'RollingUpdate' },
  RollingUpdateStatefulSetStrategy: { partition: 0, maxUnavailable: 1 },
  StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
  DaemonSetSpec: { revisionHistoryLimit: 10 },
  DaemonSetUpdateStrategy: { type: 'RollingUpdate' },
  RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },
  JobSpec: {
    backoffLimit: 6,
    completions: 1,
    parallelism: 1,
    completionMode: 'NonIndexed',
    suspend: false,
    manualSelector: false,
    podReplacementPolicy: oneOf('TerminatingOrFailed', 'Failed'),
    selector: anything,
  },
  CronJobSpec: { concurrencyPolicy: 'Allow', suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 },
  ServiceSpec: {
    type: 'ClusterIP',
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
    externalTrafficPolicy: 'Cluster',
    allocateLoadBalancerNodePorts: true,
    clusterIP: (value) => value !== 'None',
    clusterIPs: anything,
    ipFamilies: anything,
    ipFamilyPolicy: (value, { live }) =>
      value === 'SingleStack' || (value === 'RequireDualStack' && !child(live, 'selector')),
    healthCheckNodePort: anything,
  },
  ServicePort: { protocol: 'TCP', targetPort: copyOf('port') },
  EndpointPort: { protocol: 'TCP' },
  ClientIPConfig: { timeoutSeconds: 10800 },
  Secret: { type: 'Opaque' },
  NamespaceSpec: { finalizers: ['kubernetes'] },
  PersistentVolumeClaim: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', status: anything },
  PersistentVolumeClaimSpec: {
    volumeMode: 'Filesystem',
    volumeName: anything,
    dataSourceRef: copyOf('dataSource'),
    dataSource: copyOf('dataSourceRef'),
  },
  PersistentVolumeSpec: { volumeMode: 'Filesystem', persistentVolumeReclaimPolicy: 'Retain' },
  StorageClass: { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
  CSIDriverSpec: {
    attachRequired: true,
    podInfoOnMount: false,
    storageCapacity: false,
    requiresRepublish: false,
    seLinuxMount: false,
    fsGroupPolicy: 'ReadWriteOnceWithFSType',
    volumeLifecycleModes: ['Persistent'],
  },
  PriorityClass: { preemptionPolicy: 'PreemptLowerPriority' },
  LimitRangeItem: {
    default: copyOf('max'),
    defaultRequest: (value, { live }) => same(value, { ...objectAt(live, 'min'), ...objectAt(live, 'default') }),
  },
  NetworkPolicySpec: {
    podSelector: {},
    policyTypes: (value, { recorded }) => same(value, child(recorded, 'egress') ? ['Ingress', 'Egress'] : ['Ingress']),
  },
  NetworkPolicyPort: { protocol: 'TCP' },
  RoleRef: { apiGroup: 'rbac.authorization.k8s.io' },
  Subject: { apiGroup: 'rbac.authorization.k8s.io' },
  HorizontalPodAutoscalerSpec: {
    minReplicas: 1,
    targetCPUUtilizationPercentage: 80,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } } }],
  },
  HPAScalingRules: {
    selectPolicy: 'Max',
    stabilizationWindowSeconds: 0,
    policies: oneOf(
      [{ type: 'Percent', value: 100, periodSeconds: 15 }],
      [
        { type: 'Pods', value: 4, periodSeconds: 15 },
        { type: 'Percent', value: 100, periodSeconds: 15 },
      ],
    ),
  },
  ValidatingWebhook: {
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    timeoutSeconds: 10,
    namespaceSelector: {},
    objectSelector: {},
  },
  MutatingWebhook: {
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    reinvocationPolicy: 'Never',
    timeoutSeconds: 10,
    namespaceSelector: {},
    objectSelector: {},
  },
  ValidatingAdmissionPolicySpec: { failurePolicy: 'Fail' },
  MatchResources: { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {} },
  RuleWithOperations: { scope: '*' },
  NamedRuleWithOperations: { scope: '*' },
  ServiceReference: { port: 443 },
  CustomResourceConversion: { strategy: 'None' },
  CustomResourceDefinitionNames: {
    singular: (value, { live }) => value === textAt(live, 'kind')?.toLowerCase(),
    listKind: (value, { live }) => value === `${textAt(live, 'kind')}List`,
  },
};

/** Whether the server could have filled in this value by itself. */
export function isServerDefault(value: Value, place: FieldInParent, siblings: Siblings): boolean {
  const { key, parent } = place;
  const shape = parent.field(key);
  const known =
    parent.builtIn && Object.hasOwn(DEFAULTS[parent.typeName] ?? {}, key) ? DEFAULTS[parent.typeName]![key] : undefined;
  if (typeof known === 'function' ? known(value, siblings) : known !== undefined && same(known, value)) return true;
  if (same(shape.default, value) || meansAbsent(value, place)) return true;
  if (!isObject(value) || Object.keys(value).length === 0) return false;
  const inner = { live: value, recorded: child(siblings.recorded, key) };
  return Object.keys(value).every(
    (name) =>
      same(child(shape.default, name), value[name]) ||
      isServerDefault(value[name], { key: name, parent: shape }, inner),
  );
}
