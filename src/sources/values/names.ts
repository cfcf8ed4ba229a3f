import { unique } from '../../base/collections.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import type { ObjectField } from './rendering.js';
import { subchartOf } from './supplied.js';

/** They say nothing of what a value is about. */
const FILLERS = new Set(
  'enable enabled create use extra additional custom common global count var override'.split(' '),
);

/** Each is one word, since a ServiceAccount is no Service. */
const COMPOUNDS = /service(account|monitor)|pod(disruptionbudget|monitor|securitypolicy)/gi;

/** What charts call a thing, by the word that Kubernetes has for it. */
const CHART_WORDS: [RegExp, string][] = [
  [/spec\.template\./, 'pod'],
  [/PersistentVolumeClaim|volumeClaimTemplates/i, 'persistence persistent volume pvc'],
  [/requests\.storage/, 'size'],
  [/\.image\b/, 'tag'],
  [/^(Cluster)?Role/, 'rbac'],
  [/^HorizontalPodAutoscaler/, 'autoscaling hpa'],
  [/^VerticalPodAutoscaler/, 'vpa'],
  [/^PodDisruptionBudget/, 'pdb'],
  [/^(Service|Pod)Monitor/, 'prometheus metrics'],
];

/** In lower case and in the singular, so that `replicaCount` and `replicas` share one. */
export function nameWords(text: string): string[] {
  const words =
    text
      .replace(COMPOUNDS, (name) => name[0] + name.slice(1).toLowerCase())
      .match(/[A-Z]{2,}s?(?![a-z])|[A-Za-z][a-z]*/g) ?? [];
  return words.map((word) => word.toLowerCase().replace(/(?<=..[^s])s$/, ''));
}

/** What a value's key says that it is about. The subchart's name is left out, since all its values have it. */
export function topicOf(input: Path, object: ObjectField['object']): string[] {
  const subchart = subchartOf(object);
  const keys = input.filter((key, index) => typeof key === 'string' && key !== subchart[index]);
  return unique(nameWords(keys.join(' ')).filter((word) => !FILLERS.has(word)));
}

/** The words that say where a field is: its object's kind, name and template, and its path. */
export function placeWords({
  object: { ref, template = '' },
  path,
}: Pick<ObjectField, 'object' | 'path'>): Set<string> {
  const place = `${ref.kind} ${ref.name} ${template.split('/templates/')[1] ?? ''} ${formatPath(path)}`;
  const synonyms = CHART_WORDS.filter(([pattern]) => pattern.test(place)).map(([, words]) => words);
  return new Set(nameWords([place, ...synonyms].join(' ')));
}

/** Above zero if more of a value's name is found in the place than is not. */
export function nameFit(topic: readonly string[], place: ReadonlySet<string>): number {
  return topic.reduce((sum, word) => sum + (place.has(word) ? 1 : -1), 0);
}

/** Whether a value's own key ends as the field's does: `podAnnotations` and `annotations`, `extraEnvVars` and `env`. */
export function endsAlike(input: Path, field: Path): boolean {
  const [own, other] = [input, field].map((path) => nameWords(lastKey(path)).filter((word) => !FILLERS.has(word)));
  const shared = Math.min(own!.length, other!.length);
  return shared > 0 && own!.slice(-shared).join() === other!.slice(-shared).join();
}

/** The items with the highest score. One without a score is no candidate. */
export function bestOf<Item>(items: readonly Item[], scoreOf: (item: Item) => number | undefined): Item[] {
  const scores = items.map(scoreOf);
  const highest = scores.reduce<number>((most, score) => Math.max(most, score ?? -Infinity), -Infinity);
  return items.filter((_, index) => scores[index] === highest);
}
