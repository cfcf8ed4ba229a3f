import { z } from 'zod';
import { groupBy } from '../../base/collections.js';
import { describeError } from '../../base/errors.js';
import { formatPath, parsePath, type Path } from '../../model/manifest/field-path.js';
import { identityOf, parseObject } from '../../model/manifest/object-ref.js';
import { objectParameter } from './parameters.js';
import type { TargetObject, TargetReader } from './target-reader.js';

/** One drift, as `drift` lists it. A missing object has no path. */
export interface DriftPlace {
  object: string;
  path: Path | null;
}

/** Which of a release's drift a step or a check is about. */
export type DriftChoice =
  | { scope: 'object'; object: string; field: Path | undefined }
  | { scope: 'listed'; places: DriftPlace[] }
  | { scope: 'release' };

interface Typed {
  object?: string;
  field?: string | string[];
}

export const driftChoiceShape = {
  object: objectParameter.optional(),
  field: z
    .union([z.string(), z.array(z.string()).min(1)], 'must be a field path, or a list of them')
    .optional()
    .describe(
      'A field path, or several. Without `object`, each starts with its object: `Deployment/web spec.replicas`.',
    ),
};

const WITH_OBJECT = /^([^\s[\]]+\/[^\s[\]]+)(?:\s+(.+))?$/s;

/** Reads `Deployment/web spec.replicas`, or an object alone. Undefined if the text does not start with an object. */
export function parsePlace(text: string): DriftPlace | undefined {
  const [, object, path] = WITH_OBJECT.exec(text.trim()) ?? [];
  if (object === undefined) return undefined;
  parseObject(object);
  return { object, path: path === undefined ? null : parsePath(path) };
}

export function formatPlace({ object, path }: DriftPlace): string {
  return path ? `${object} ${formatPath(path)}` : object;
}

/** For a schema's `transform`. Only a runbook that asks for it takes a whole release, never one whose input was left out. */
export function readDriftChoice({ object, field }: Typed, mayTakeAll: boolean, context: z.RefinementCtx): DriftChoice {
  const complain = (key: keyof Typed, message: string): never => {
    context.addIssue({ code: 'custom', path: [key], message });
    return z.NEVER;
  };
  const fields = [field ?? []].flat();
  try {
    if (object !== undefined && fields.length < 2)
      return { scope: 'object', object, field: fields[0] === undefined ? undefined : parsePath(fields[0]) };
    if (object !== undefined)
      return { scope: 'listed', places: fields.map((text) => ({ object, path: parsePath(text) })) };
    if (fields.length === 0) return mayTakeAll ? { scope: 'release' } : complain('object', 'is required');
    const places = fields.flatMap((text) => parsePlace(text) ?? []);
    if (places.length === fields.length) return { scope: 'listed', places };
    return complain(
      'object',
      'is required, unless each field starts with its object, as in "Deployment/web spec.replicas"',
    );
  } catch (error) {
    return complain('field', describeError(error));
  }
}

/** Each object once, however it was spelt, and in the order in which Helm applies them. */
export async function readPlaces(
  places: readonly DriftPlace[],
  reader: TargetReader,
): Promise<{ subject: TargetObject; paths: (Path | null)[] }[]> {
  const read: { subject: TargetObject; path: Path | null }[] = [];
  for (const [object, some] of groupBy(places, (place) => place.object)) {
    const subject = await reader.recordedObject(object);
    read.push(...some.map(({ path }) => ({ subject, path })));
  }
  const home = reader.target.name.namespace;
  const order = (await reader.recordedObjects()).map(({ ref }) => identityOf(ref, home));
  return [...groupBy(read, ({ subject }) => order.indexOf(identityOf(subject.recorded!.ref, home)))]
    .sort(([a], [b]) => a - b)
    .map(([, some]) => ({ subject: some[0].subject, paths: some.map(({ path }) => path) }));
}
