import { uniqueBy } from '../../base/collections.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { type Goal, goalsOf, precedentFor, type Solution } from './goals.js';
import { likelySideEffects, likelySolution } from './likely-solution.js';
import type { FoundValues, Rendering, WantedObject } from './rendering.js';
import { TemplateSearch } from './template-search.js';

/** More fields than any fix changes. The rest are left untraced. */
const MOST_GOALS = 100;

/**
 * The supplied values with which the chart of `source` would render the `wanted` objects. `earlier` is oldest first.
 * Where the stored templates give a field as the record has it, only values that render the wanted one are returned.
 */
export function findValues(
  source: Rendering,
  wanted: readonly WantedObject[],
  earlier: readonly Rendering[],
): FoundValues {
  const goals = wanted.flatMap((object) => goalsOf(object, earlier));
  const tried = goals.slice(0, MOST_GOALS).sort((a, b) => turnOf(a) - turnOf(b));
  const search = source.revision && new TemplateSearch(source.revision, source.values, tried);
  const judged = search?.judged ?? [];
  const solutions: Solution[] = [];
  const values = (): JsonObject => solutions.at(-1)?.values ?? source.values;

  // One value may open the way for another, as a Service's type does for its loadBalancerIP.
  for (let found = -1; search && found < solutions.length;) {
    found = solutions.length;
    for (const goal of judged)
      if (!search.isMet(goal, values()) && !isRenamed(goal, tried))
        solutions.push(...solveInSteps(search, goal, values(), earlier));
  }
  const met = new Set(judged.filter((goal) => search!.isMet(goal, values())));

  const guessed: Path[] = [];
  for (const goal of tried.filter((each) => !judged.includes(each) && !search?.dependsOnLookup(each))) {
    const solution = likelySolution(source, values(), goal, precedentFor(goal, earlier));
    if (!solution) continue;
    solutions.push(solution);
    guessed.push(...solution.paths);
    met.add(goal);
  }

  const inputs = solutions.flatMap(({ paths, confidence, basis }) =>
    paths.map((path) => ({ path, confidence, basis })),
  );
  const seen = (solutions.length > 0 && search?.sideEffects(values(), source.values, [...met])) || [];
  const alsoSets = [
    ...seen.map(({ object, path }) => ({ ref: object.ref, path })),
    ...likelySideEffects(source, guessed, goals),
  ];
  return {
    values: values(),
    inputs: uniqueBy(inputs, ({ path }) => formatPath(path)),
    untraced: goals
      .filter((goal) => !met.has(goal))
      .map((goal) => ({
        object: goal.object,
        path: goal.path,
        isFixed: judged.includes(goal) && search!.isFixed(goal),
      })),
    alsoSets: uniqueBy(alsoSets, ({ ref, path }) => `${ref.kind}/${ref.name} ${formatPath(path)}`),
  };
}

/** What brings an object often changes others too, and what adds a field often replaces another. */
function turnOf({ path, change }: Goal): number {
  return path.length === 0 ? 0 : change === 'removed' ? 2 : 1;
}

/** Switching the old object off would be half of a rename, and the worse half. */
function isRenamed({ object, wanted }: Goal, goals: readonly Goal[]): boolean {
  const comes = (other: Goal): boolean => other.path.length === 0 && other.change === 'added';
  return !wanted && goals.some((other) => comes(other) && other.object.ref.kind === object.ref.kind);
}

/** An image may need a value for each of its registry, repository and tag. It gets all of them or none. */
function solveInSteps(
  search: TemplateSearch,
  goal: Goal,
  values: JsonObject,
  earlier: readonly Rendering[],
): Solution[] {
  const whole = search.solve(goal, values, precedentFor(goal, earlier));
  if (whole || lastKey(goal.path) !== 'image') return whole ? [whole] : [];
  const [old, fresh] = [goal.before, goal.after].map((image) =>
    /^([^/]*[.:][^/]*\/)?([^:@]+)(.*)$/.exec(String(image))?.slice(1),
  );
  const solutions: Solution[] = [];
  for (const [index, part] of (old && fresh ? fresh : []).entries()) {
    if (part === old![index]) continue;
    const after = [...fresh!.slice(0, index + 1), ...old!.slice(index + 1)].join('');
    const step = search.solve({ ...goal, after }, solutions.at(-1)?.values ?? values, undefined);
    if (!step) return [];
    solutions.push(step);
  }
  return solutions;
}
