import { type JsonObject, textAt } from '../manifest/json.js';
import { RELEASE_NAME } from '../release/marks.js';
import { fieldOwnersOf, type ManagerEntry, managersOf } from './managed-fields.js';

const HELM_PROGRAM = /^(helm[-_v.\d]*(\.exe)?|helm-controller|helm-operator|terraform-provider-helm.*)$/i;

const INTERACTIVE_TOOL =
  /^(kubectl.*|oc|k9s|dashboard|kubernetes-dashboard|headlamp.*|(open|free)?lens|mozilla|node-fetch|curl|python-.*|openapi-generator|swagger-codegen|ansible.*|kedge|velero.*|before-first-apply)$/i;

/** Controllers whose job is to add to other people's objects. */
const KNOWN_CONTROLLER =
  /^(kube-(controller-manager|scheduler|apiserver)|kubelet|k3s|.*cloud-controller-manager.*|openshift(-controller-manager|\.io\/.*)|clusterrole-aggregation-controller|service-ca-operator|(cert-manager-)?cainjector|cert-manager.*|kube-webhook-certgen|pilot-discovery|istiod|admissionsenforcer|reloader|keda.*|external-secrets.*|csi-(provisioner|resizer|attacher|snapshotter))$/i;

/** Names that controllers go by. A name is weak evidence, so these are trusted only with bookkeeping. */
const LIKELY_CONTROLLER =
  /(^|[-_.])(controller|operator|manager|injector|provisioner|speaker|autoscaler|reconciler|cloud-provider)([-_.]|$)|^(glbc|rancher|agent|kopf|flagger|kyverno|external-dns|webhook)$/i;

/** These apply what someone wrote elsewhere, which is no controller's routine. */
const DEPLOYER = /^(argocd|kustomize-controller|terraform|pulumi)/i;

export function isHelmProgram(manager: string): boolean {
  return HELM_PROGRAM.test(manager);
}

export function isInteractiveTool(manager: string): boolean {
  return INTERACTIVE_TOOL.test(manager);
}

export function isKnownController(manager: string): boolean {
  return KNOWN_CONTROLLER.test(manager);
}

export function isDeployingTool(manager: string): boolean {
  return DEPLOYER.test(manager);
}

/** Known by its name, or by reporting the status of `live`. */
export function isController(manager: string, live: JsonObject): boolean {
  if (isKnownController(manager)) return true;
  if (isInteractiveTool(manager) || isDeployingTool(manager)) return false;
  return (
    LIKELY_CONTROLLER.test(manager) ||
    managersOf(live).some((entry) => entry.manager === manager && entry.subresource === 'status')
  );
}

/**
 * Helm's entries in an object's managedFields. Helm's manager name is its program's, so a program
 * that embeds it is known by having written Helm's annotation, unless it made the object anew
 * after the release's last deploy at `deployedAt`.
 */
export function helmEntries(live: JsonObject, deployedAt: number): ManagerEntry[] {
  const entries = managersOf(live);
  const known = entries.filter(({ manager }) => isHelmProgram(manager));
  if (known.length > 0 || Date.parse(textAt(live, 'metadata', 'creationTimestamp') ?? '') > deployedAt) return known;
  const markers = fieldOwnersOf(live, RELEASE_NAME).map(({ entry }) => entry.manager);
  return entries.filter(({ manager }) => markers.includes(manager) && !isInteractiveTool(manager));
}

/** The name under which Helm wrote these objects, and so will write them next. */
export function helmManagerOf(objects: readonly { live?: JsonObject }[], deployedAt: number): string {
  return objects.flatMap(({ live }) => (live ? helmEntries(live, deployedAt) : []))[0]?.manager ?? 'helm';
}
