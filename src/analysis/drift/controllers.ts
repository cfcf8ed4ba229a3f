import {
  isController,
  isDeployingTool,
  isInteractiveTool,
  isKnownController,
} from '../../model/field-ownership/managers.js';
import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { isBlank, type JsonObject, objectAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import type { Evidence } from './evidence.js';

/** Labels and annotations that change how an object behaves, and so are nobody's bookkeeping. */
const SETTING =
  /^([\w.]+\.ingress\.kubernetes\.io|service\.beta\.kubernetes\.io|pod-security\.kubernetes\.io|eks\.amazonaws\.com|iam\.gke\.io|prometheus\.io|helm\.sh)\/|^(sidecar\.istio\.io|linkerd\.io)\/inject$/;

/** Keys that tools stamp on objects, whoever holds the tool. */
const STAMPS: [RegExp, string][] = [
  [/^kubectl\.kubernetes\.io\/restartedAt$|^cattle\.io\/timestamp$/, 'a restart stamp'],
  [/^kubectl\.kubernetes\.io\/last-applied-configuration$|^kubernetes\.io\/change-cause$/, "kubectl's bookkeeping"],
  [/^kedge\/|^reconcile\.fluxcd\.io\/|^argocd\.argoproj\.io\/refresh$/, 'a note or a request for a controller'],
  [/^velero\.io\/(backup|restore)-name$/, "Velero's restore mark"],
  [/^control-plane\.alpha\.kubernetes\.io\/leader$/, 'a leader election'],
  [
    /^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.|pv\.kubernetes\.io\/|volume\.(beta\.)?kubernetes\.io\/(storage-provisioner|selected-node|storage-resizer)|autoscaling\.alpha\.kubernetes\.io\/(conditions|current-metrics)|batch\.kubernetes\.io\/|(job-name|controller-uid|kubernetes\.io\/metadata\.name)$)/,
    "the control plane's bookkeeping",
  ],
];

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
  const known = isKnownController(manager);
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
    (isBookkeeping(path) && isDeployingTool(manager));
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
