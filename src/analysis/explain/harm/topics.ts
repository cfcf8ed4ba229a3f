import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';

/** Words of a value's key that say nothing about what it controls. */
const FILLER = /^(enabled?|disabled?|create|install|use|existing|extra|global|count|name|override|value|spec|type)$/;

/** What charts call a feature, and what Kubernetes calls its parts. */
const SYNONYMS: readonly [RegExp, RegExp][] = [
  [/^(persist|storage|pvc|claim|volume)/, /^(persist|claim|volume)/],
  [/^(autoscal|hpa|keda)/, /^(autoscaler|replica|scaled)/],
  [/^crd/, /^definition/],
  [/^(expose|route|gateway)/, /^(ingress|route|gateway)/],
  [/^(lb|balancer)$/, /^(balancer|service)/],
  [/^pdb/, /^disruption/],
  [/^rbac/, /^role/],
];

/** `replicaCount`, `REPLICAS` and `min-replicas` all give "replica". */
export function stemsOf(text: string): string[] {
  return text
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter((word) => word.length > 1 && !FILLER.test(word))
    .map((word) => word.replace(/(?<=[a-z]{2}[^s])s$/, ''));
}

/** The words of a value's last telling key: "ingress" for `server.ingress.enabled`. */
export function featureOf(path: Path): string[] {
  return path.map((key) => stemsOf(String(key))).findLast((stems) => stems.length > 0) ?? [];
}

export function isAbout(feature: readonly string[], text: string): boolean {
  const words = stemsOf(text);
  return feature.some(
    (stem) =>
      words.includes(stem) ||
      SYNONYMS.some(([ours, theirs]) => ours.test(stem) && words.some((word) => theirs.test(word))),
  );
}

/** Whether the value at `key` is named after this object, its template or, with a `field`, that field. */
export function concerns(key: Path, { ref, template = '' }: ManifestObject, field?: Path): boolean {
  const source = template.replace(/^[^/]*\/|\b(charts|templates)\/|\.\w+$/g, ' ');
  return isAbout(featureOf(key), field ? formatPath(field) : `${ref.kind} ${ref.name} ${source}`);
}
