import { isNamespaceName } from '../../platform/kube/namespaces.js';
import type { AlertSubject } from './alert.js';

type Labels = ReadonlyMap<string, string>;
type Kind = [apiVersion: string, kind: string];

const POD: Kind = ['v1', 'Pod'];
const SERVICE: Kind = ['v1', 'Service'];

/** The labels that name one object for certain, the most telling first. `job` is Prometheus's, so a Job is `job_name`. */
const KINDS = new Map<string, Kind>([
  ['deployment', ['apps/v1', 'Deployment']],
  ['statefulset', ['apps/v1', 'StatefulSet']],
  ['daemonset', ['apps/v1', 'DaemonSet']],
  ['cronjob', ['batch/v1', 'CronJob']],
  ['job_name', ['batch/v1', 'Job']],
  ['replicaset', ['apps/v1', 'ReplicaSet']],
  ['horizontalpodautoscaler', ['autoscaling/v2', 'HorizontalPodAutoscaler']],
  ['poddisruptionbudget', ['policy/v1', 'PodDisruptionBudget']],
  ['persistentvolumeclaim', ['v1', 'PersistentVolumeClaim']],
  ['ingress', ['networking.k8s.io/v1', 'Ingress']],
]);

/** What Prometheus scrapes to learn about other things. It puts their own pod and Service on every series. */
const EXPORTERS = /kube-state-metrics|node-exporter|kubelet/;

/** What the labels say that an alert is about. A value that is no Kubernetes name names nothing. */
export function subjectOf(labels: Labels): AlertSubject {
  const first = (...keys: string[]): string | undefined => keys.map((key) => labels.get(key)).find(Boolean);
  const namespace = first('dest_namespace', 'exported_namespace', 'namespace', 'kubernetes_namespace');
  if (namespace === undefined || !isNamespaceName(namespace)) return { objects: [] };
  const objects = objectsIn(labels).flatMap(([[apiVersion, kind], name]) =>
    name !== undefined && isObjectName(name) ? [{ apiVersion, kind, name }] : [],
  );
  return objects.length === 0 && isAboutCluster(labels) ? { objects } : { namespace, objects };
}

/** A node or a PersistentVolume has no namespace. Prometheus puts the exporter's on its series. */
function isAboutCluster(labels: Labels): boolean {
  const namesOne = labels.has('node') || labels.has('persistentvolume') || labels.get('job') === 'node-exporter';
  return namesOne && !labels.get('exported_namespace') && namesExporter(labels, 'service');
}

function objectsIn(labels: Labels): [Kind, string | undefined][] {
  // Where a target's label clashes with a series' own, Prometheus renames the series'.
  const own = (key: string): string | undefined => labels.get(`exported_${key}`) || labels.get(key) || undefined;
  if (labels.get('dest_namespace')) return [[['argoproj.io/v1alpha1', 'Application'], own('name')]];
  if ((own('customresource_kind') ?? own('kind')) === 'HelmRelease')
    return [[['helm.toolkit.fluxcd.io/v2', 'HelmRelease'], own('name')]];
  for (const [key, kind] of KINDS) if (own(key)) return [[kind, own(key)]];
  const type = own('workload_type')?.toLowerCase() ?? 'deployment';
  const workload = KINDS.get(type === 'job' ? 'job_name' : type);
  if (workload && own('workload')) return [[workload, own('workload')]];

  const named = (key: string): string | undefined =>
    labels.get(`exported_${key}`) || (namesExporter(labels, key) ? undefined : labels.get(key));
  return [
    [POD, named('pod') || named('kubernetes_pod_name') || named('pod_name')],
    [SERVICE, named('service')],
  ];
}

/** Whether this label says where the series was scraped, and not what it is about. */
export function namesExporter(labels: Labels, key: string): boolean {
  if (!/^(pod|service|container|instance|kubernetes_pod_name)$/.test(key)) return false;
  const exported = labels.get('exported_namespace');
  if (exported && (exported !== labels.get('namespace') || labels.has(`exported_${key}`))) return true;
  // These are about the exporter itself. Only a series about a pod has its `uid`.
  if (/^(TargetDown|KubeStateMetrics)/.test(labels.get('alertname') ?? '') || (key === 'pod' && labels.has('uid')))
    return false;
  const [exporter] = EXPORTERS.exec(labels.get('job') ?? '') ?? [];
  if (key === 'instance') return exporter === 'kube-state-metrics';
  return exporter !== undefined && !!labels.get(key)?.includes(exporter);
}

function isObjectName(text: string): boolean {
  return text.length <= 253 && text.split('.').every((part) => /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(part));
}
