import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { isBlank, type JsonObject, objectAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { isInteractiveTool } from '../../model/release/marks.js';
import type { Evidence } from './evidence.js';

/** Controllers whose job is to add to other people's objects. */
const KNOWN_CONTROLLER =
  /^(kube-(controller-manager|scheduler|apiserver)|kubelet|k3s|.*cloud-controller-manager.*|openshift(-controller-manager|\.io\/.*)|clusterrole-aggregation-controller|service-ca-operator|(cert-manager-)?cainjector|cert-manager.*|kube-webhook-certgen|pilot-discovery|istiod|admissionsenforcer|reloader|keda.*|external-secrets.*|csi-(provisioner|resizer|attacher|snapshotter))$/i;

/** Names that controllers go by. A name is weak evidence, so these are trusted only with bookkeeping. */
const LIKELY_CONTROLLER =
  /(^|[-_.])(controller|operator|manager|injector|provisioner|speaker|autoscaler|reconciler|cloud-provider)([-_.]|$)|^(glbc|rancher|agent|kopf|flagger|kyverno|external-dns|webhook)$/i;

/** These apply what someone wrote elsewhere, which is no controller's routine. */
const DEPLOYER = /^(argocd|kustomize-controller|terraform|pulumi)/i;

/** Labels and annotations that change how an object behaves, and so are nobody's bookkeeping. */
const SETTING =
  /^([\w.]+\.ingress\.kubernetes\.io|service\.beta\.kubernetes\.io|pod-security\.kubernetes\.io|eks\.amazonaws\.com|iam\.gke\.io|prometheus\.io|helm\.sh)\/|^(sidecar\.istio\.io|linkerd\.io)\/inject$/;

/** Keys that tools stamp on objects, whoever holds the tool. */
const STAMPS: [RegExp, string][] = [
  [/^kubectl\.kubernetes\.io\/restartedAt$|^cattle\.io\/timestamp$/, 'a restart stamp'],
  [/^kubectl\.kubernetes\.io\/last-applied-configuration$|^kubernetes\.io\/change-cause$/, "kubectl's bookkeeping"],
  [/^velero\.io\/(backup|restore)-name$/, "Velero's restore mark"],
  [/^control-plane\.alpha\.kubernetes\.io\/leader$/, 'a leader election'],
  [
    /^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.|pv\.kubernetes\.io\/|volume\.(beta\.)?kubernetes\.io\/(storage-provisioner|selected-node|storage-resizer)|autoscaling\.alpha\.kubernetes\.io\/(conditions|current-metrics)|batch\.kubernetes\.io\/|(job-name|controller-uid|kubernetes\.io\/metadata\.name)$)/,
    "the control plane's bookkeeping",
  ],
];

/** Known by its name, or by reporting the status of `live`. */
export function isController(manager: string, live: JsonObject): boolean {
  if (KNOWN_CONTROLLER.test(manager)) return true;
  if (isInteractiveTool(manager) || DEPLOYER.test(manager)) return false;
  return (
    LIKELY_CONTROLLER.test(manager) ||
    managersOf(live).some((entry) => entry.manager === manager && entry.subresource === 'status')
  );
}

export function stampReason(path: Path): string | undefined {
  const [section, key] = path.slice(-2);
  if ((section !== 'annotations' && section !== 'labels') || typeof key !== 'string') return undefined;
  return STAMPS.find(([pattern]) => pattern.test(key))?.[1];
}

/** Why this difference is what `manager` is there to do, if it is. */
export function routineReason(manager: string, evidence: Evidence): string | undefined {
  const { live, difference } = evidence;
  const { path, kind } = difference;
  if (isInteractiveTool(manager)) return undefined;
  const known = KNOWN_CONTROLLER.test(manager);
  const controller = isController(manager, live);
  // "Cg==" is a line break: the placeholder that older API servers required.
  const placeholder = isBlank(difference.recorded) || difference.recorded === 'Cg==';
  if (lastKey(path) === 'caBundle' && (controller || placeholder)) return `a certificate injected by ${manager}`;
  if (known && path[0] === 'webhooks' && (path[2] === 'namespaceSelector' || lastKey(path) === 'failurePolicy'))
    return `tuned by ${manager}`;
  if (kind !== 'added' && kind !== 'extended' && !placeholder) return undefined;
  const routine =
    known ||
    isForPrograms(evidence) ||
    (controller && isForControllers(evidence)) ||
    (isBookkeeping(path) && DEPLOYER.test(manager));
  return routine ? `routine work of ${manager}` : undefined;
}

function isBookkeeping(path: Path): boolean {
  return path.includes('metadata') && !SETTING.test(lastKey(path));
}

/** Places that are there for a running program to fill, whatever it is called. */
function isForPrograms({ object: { ref }, recorded, difference: { path } }: Evidence): boolean {
  return (
    (path[0] === 'metadata' && (path[1] === 'finalizers' || path[1] === 'ownerReferences')) ||
    (isKind(ref, 'Lease', 'coordination.k8s.io') && path[0] === 'spec') ||
    (isKind(ref, 'Secret') && path[0] === 'data' && holdsNoData(recorded))
  );
}

function isForControllers({ object: { ref, shape }, recorded, difference: { path } }: Evidence): boolean {
  const key = lastKey(path);
  if (path.includes('metadata')) return isBookkeeping(path);
  if (path[0] === 'data' && (holdsNoData(recorded) || /\.(crt|key|pem)$/.test(key))) return true;
  if (isKind(ref, 'ServiceAccount')) return key === 'secrets' || key === 'imagePullSecrets';
  if (isKind(ref, 'Service')) return /^(loadBalancer(IP|Class)|rollouts-pod-template-hash)$/.test(key);
  // An admission server fills in its own rules.
  return !shape.builtIn || (path[0] === 'webhooks' && path.length > 2);
}

function holdsNoData(recorded: JsonObject): boolean {
  return Object.values(objectAt(recorded, 'data')).every(isBlank);
}
