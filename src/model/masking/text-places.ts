import { cached } from '../credentials/key-names.js';
import { child, type Value } from '../manifest/json.js';

/**
 * `free`: all within it is free text. `names`: all within it is a name, as labels are.
 * `name`: a field that holds one, if it is a single word. `unknown`: any other field, whose text counts as free.
 */
export type TextPlace = 'free' | 'names' | 'name' | 'unknown';

const FREE =
  /^(?:data|stringData|binaryData|value|values|valuesObject)$|(?:args|arguments|command|cmd|annotations|headers)$/i;
const VARIABLES = /(?:^env|Env)(?:Vars?|ironment)?$/;
const NAMES = /^(?:labels|matchLabels|matchExpressions|nodeSelector|selector|capabilities|tolerations)$/;
/** Annotations that Helm, Kubernetes, the GitOps controllers and Kedge write for their own use. */
const BOOKKEEPING =
  /^(?:(?:meta\.)?helm\.sh|deployment\.kubernetes\.io|reconcile\.fluxcd\.io|argocd\.argoproj\.io)\/|^kubectl\.kubernetes\.io\/restartedAt$|^kedge\/paused-(?:by|at)$/;
const NAME =
  /^(?:names?|namespaces?|kind|apiVersion|apiGroups?|group|uid|images?|repository|registry|tag|digest|version|semver|branch|commit|revision|chart|cpu|memory|storage|ephemeral-storage|sizeLimit|size|medium|type|protocol|scheme|ports?|hosts?|ip|cidr|except|mountPath|subPath|fieldPath|topologyKey|operator|effect|verbs|resources?|finalizers|serviceAccount|sessionAffinity|whenUnsatisfiable|maxSurge|maxUnavailable|minAvailable|status|interval|timeout|manager)$|[a-z](?:Names?|Namespace|Version|Revision|Policy|Types?|Modes?|Class|Port|Protocol|IPs?|Ranges|Families|Timestamp)$/;

const holdsVariables = cached((key) => VARIABLES.test(key));
const placeOfKey = cached((key): TextPlace =>
  FREE.test(key) ? 'free' : NAMES.test(key) ? 'names' : NAME.test(key) ? 'name' : 'unknown',
);

export function descendText(outer: { field: string; text: TextPlace }, name: string, parent: Value): TextPlace {
  if (outer.text === 'names') return 'names';
  if (outer.field === 'annotations' && BOOKKEEPING.test(name)) return 'name';
  if (outer.text === 'free') return 'free';
  // A list of variables has `name` and `valueFrom`. In a map of them, every value is free text.
  if (holdsVariables(outer.field) && name !== 'name' && name !== 'valueFrom') return 'free';
  const isReference = (name === 'key' || name === 'path') && /(?:Ref|^items|^paths)$/.test(outer.field);
  return isReference || (name === 'schedule' && child(parent, 'jobTemplate')) ? 'name' : placeOfKey(name);
}

/** Only what is known to be a name, a number or a switch is not free text. */
export function isFreeText(leaf: string | number | boolean, place: TextPlace): boolean {
  if (place === 'free' || typeof leaf !== 'string') return place === 'free';
  return place === 'unknown' || !/^(?:[\w./:@%*+=-]{1,253}|[\d*/, -]{1,100})$/.test(leaf);
}
