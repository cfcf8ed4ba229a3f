import { closest, distance } from 'fastest-levenshtein';
import { unique } from '../../../base/collections.js';
import { firstLines, listOf } from '../../../base/words.js';
import { formatPath, lastKey, type Path } from '../../../model/manifest/field-path.js';
import { getField, itemKey } from '../../../model/manifest/fields.js';
import type { Value } from '../../../model/manifest/json.js';
import { isBuiltInGroup } from '../../../sources/helm/api-migration.js';
import { mapKeysOf, pathOfField, placesIn } from './complaints.js';
import { adviseOnCrd, droppedFields, type Kind, OLD_OR_MISTAKEN, traceFieldInCrd, traceUnknownToCrd } from './crds.js';
import { describeFields, describeWanted, isWritten, whereToCorrect } from './origin.js';
import { type RefusalReading, type RefusalRule, type RefusedWrite, type Trace, whenText } from './refusal.js';
import { objectTooLarge } from './too-large.js';

const FIELDS_SHOWN = 3;
const FIELD = String.raw`(?:^| )(\.(?:[^\s[]|\[[^\]]*\])+)`;

/** The server could not read the object at all. An apply and a patch word that differently. */
export const schemaRules: readonly RefusalRule[] = [
  whenText(new RegExp(`${FIELD}: expected ([a-z]+)[^,]{0,30}, got`), ([field, expected]) =>
    wrongType(field!.slice(1), expected!, (write) => [pathInApply(field!, write)]),
  ),
  whenText(
    /cannot unmarshal (\w+)(?: \S+)? into Go (?:struct field \w*\.(\S+)|value) of type (\S+)/,
    ([got, field = '', type]) => wrongType(field || 'a field', type!, (write) => pathsOfGoField(field, got!, write)),
  ),
  whenText(/ValidationError\(\w+\.(\S+)\): invalid type for \S+ got (\w+), expected (\w+)/, ([field, , expected]) =>
    wrongType(field!, expected!, () => [pathOfField(field!)]),
  ),
  whenText(/quantities must match the regular expression|unable to parse quantity/, () =>
    wrongType('an amount', 'quantity', ({ target }) =>
      placesIn(target?.wanted)
        .filter(
          ({ path, value }) =>
            target!.shape.at(path).isQuantity &&
            !/^[-+]?[\d.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(String(value)),
        )
        .map(({ path }) => path),
    ),
  ),
  whenText(/illegal base64 data at input byte/, () => wrongType("a key of the Secret's data", 'base64', () => [])),
  whenText(new RegExp(`${FIELD}: field not declared in schema`), ([field], { plain }) => {
    const [, apiVersion, kind] = /([\w./-]+), Kind=(\w+)/.exec(plain) ?? [];
    return unknownField(field!.slice(1), apiVersion && kind ? { apiVersion, kind } : undefined);
  }),
  // The schema's name has the API group backwards, as in com.example.v1.Widget.
  whenText(
    /ValidationError\((\w+)\.?(\S*)\): unknown field (\S+) in ([a-z\d.-]+)\.(v\d\w*)\./,
    ([kind, parent, key, group, version]) => {
      const apiVersion = `${group!.split('.').reverse().join('.')}/${version}`;
      const isBuiltIn = /^io\.k8s\.(api|apimachinery)\./.test(group!);
      return unknownField(parent ? `${parent}.${key}` : key!, isBuiltIn ? undefined : { apiVersion, kind: kind! });
    },
  ),
  whenText(/strict decoding error: unknown field ([^\s,]+)/, ([field]) => unknownField(field!)),
  whenText(new RegExp(`${FIELD}: duplicate entries for key (\\[[^\\]]*\\])`), ([list, key]) =>
    duplicateEntry(list!.slice(1), key!),
  ),
  whenText(/The order in patch list:.*doesnt match \$setElementOrder list/, repeatedItem),
  whenText(/Request entity too large(?:: limit is (\d+))?|etcdserver: request is too large/, ([bytes]) =>
    objectTooLarge(bytes),
  ),
];

const TYPE_NAMES: [RegExp, string][] = [
  [/^string$/, 'text'],
  [/^(u?int|float|numeric|number)/, 'a number'],
  [/^bool/, 'true or false'],
  [/^(\[\]|list|array)/, 'a list'],
  [/^quantity$/, 'a quantity, such as 500m or 1Gi'],
  [/^base64$/, 'in base64'],
];

function wrongType(field: string, expected: string, find: (write: RefusedWrite) => Path[]): RefusalReading {
  const type = TYPE_NAMES.find(([pattern]) => pattern.test(expected))?.[1] ?? 'a map';
  const fixes: Record<string, string> = {
    string:
      'Have the template quote it (| quote). Quoting it in the values, or --set-string, helps only if the template keeps the quotes.',
    base64: 'Have the template encode it (| b64enc), or use stringData.',
  };
  const advice = fixes[expected] ?? `Make it ${type}, in the values or the template.`;
  return {
    code: 'object-rejected',
    problem: `${field} must be ${type}`,
    cause:
      expected === 'string'
        ? 'YAML reads an unquoted value such as 8080, 1.10 or true as a number or a boolean, and the API server does not convert it to a string.'
        : 'The API server does not convert types: each field must have the type that its schema gives.',
    advice,
    trace(write) {
      const paths = find(write).filter((path) => path.length > 0 && getField(write.target?.wanted, path) !== undefined);
      if (paths.length === 0) return {};
      const { template } = write.target!;
      return {
        problem: `${listOf(paths.map(formatPath), 2)} must be ${type}`,
        evidence: describeFields(paths, write),
        advice: template ? `${advice} The template is ${template}.` : advice,
        stands: true,
      };
    },
  };
}

/** An apply writes a map's key bare, dots and all. */
function pathInApply(field: string, { target }: RefusedWrite): Path {
  const named = pathOfField(field);
  if (getField(target?.wanted, named) !== undefined) return named;
  const spelt = mapKeysOf(named).join('.');
  return placesIn(target?.wanted).find(({ path }) => mapKeysOf(path).join('.') === spelt)?.path ?? [];
}

/** Go's decoder names no list item and no key of a map, so the value's type has to tell. */
function pathsOfGoField(field: string, got: string, { target }: RefusedWrite): Path[] {
  const ending = `.${field.replace(/\bObjectMeta\b/g, 'metadata').replace(/\b[A-Z]\w*\./g, '')}`;
  const typeOf = (value: Value): string => (Array.isArray(value) ? 'array' : (typeof value).replace('boolean', 'bool'));
  const endsRight = (path: Path): boolean => `.${mapKeysOf(path).join('.')}`.endsWith(ending);
  const typed = placesIn(target?.wanted).filter(({ value }) => value !== null && typeOf(value) === got);
  const direct = typed.filter(({ path }) => endsRight(path));
  return (direct.length > 0 ? direct : typed.filter(({ path }) => endsRight(path.slice(0, -1)))).map(
    ({ path }) => path,
  );
}

function unknownField(field: string, kind?: Kind): RefusalReading {
  const general = misplacedField(field);
  if (!kind || isBuiltInGroup(kind.apiVersion)) return general;
  return {
    code: 'crd-outdated',
    problem: `the cluster's CRD of ${kind.kind} lacks ${field}`,
    cause: OLD_OR_MISTAKEN,
    advice: adviseOnCrd(),
    async trace(write) {
      if (!write.target?.wanted || !write.target.shape.isKnown) return traceFieldInCrd(pathOfField(field), kind, write);
      const { trace, ...meaning } = general;
      return { ...meaning, ...(await trace(write)) };
    },
  };
}

function misplacedField(field: string): RefusalReading {
  return {
    code: 'object-rejected',
    problem: `the API server does not know the field ${field}`,
    cause:
      "The field is misspelt, is indented wrongly, or is newer than the cluster's schema. Helm 4 fails on such a field. With Helm 3, the API server drops it.",
    advice: 'Correct or remove the field, and deploy again.',
    trace: async (write) => (await traceUnknownToCrd(pathOfField(field), write)) ?? traceMisplaced(field, write),
  };
}

function traceMisplaced(field: string, write: RefusedWrite): Trace {
  const { target } = write;
  if (!target?.wanted || !target.shape.isKnown) return {};
  const paths = droppedFields(target.wanted, target.shape);
  if (paths.length === 0) return { evidence: [`The cluster's schema has ${field} now.`], stands: false };
  const hint = (path: Path): string[] => {
    const key = lastKey(path);
    const known = target.shape.at(path.slice(0, -1)).fieldNames;
    const near = known.length > 0 ? closest(key, known) : undefined;
    if (near && distance(key.toLowerCase(), near.toLowerCase()) <= 2) return [`The schema has ${near} in that place.`];
    const homes = placesIn(target.wanted).filter((place) => target.shape.at(place.path).fieldNames.includes(key));
    return homes.length > 0
      ? [
          `The schema has ${key} under ${listOf(unique(homes.map((home) => formatPath(home.path) || 'the top level')), 2)}.`,
        ]
      : [];
  };
  return {
    evidence: paths.slice(0, FIELDS_SHOWN).flatMap((path) => [describeWanted(path, write), ...hint(path)]),
    advice: `Correct or remove the field in ${whereToCorrect(write)}, and deploy again.`,
    stands: true,
  };
}

function duplicateEntry(list: string, key: string): RefusalReading {
  return {
    code: 'object-rejected',
    problem: `${list} has ${key} twice`,
    cause:
      'Server-side apply, which Helm 4 uses, refuses two items with one key. Often the chart sets one itself, and the values add it again.',
    advice: 'Remove one of the two, and deploy again.',
    trace(write) {
      const { target, revision } = write;
      const name = /=([^,\]]*)/.exec(key)?.[1];
      const inputs = placesIn(revision?.values).filter(
        ({ path, value }) => String(value) === name || path.at(-1) === name,
      );
      const supplied = listOf(
        inputs.map(({ path }) => formatPath(path)),
        3,
      );
      return {
        evidence: [
          ...(target?.template ? [`${target.name} is rendered by ${target.template}.`] : []),
          ...(supplied ? [`The supplied values have ${name} at ${supplied}.`] : []),
        ],
        stands: target?.wanted && !isWritten(write),
      };
    },
  };
}

/** Helm 3 cannot compute a patch of a list in which an item's key comes twice. */
function repeatedItem(): RefusalReading {
  return {
    code: 'object-rejected',
    problem: 'Helm could not patch a list that has one item twice',
    cause:
      'A patch finds each item by its key, such as the name of a variable or the number of a port. With one key twice, it fails.',
    advice:
      'Remove the duplicate from the chart or the values. If it is in the live object, remove it there too, with kubectl edit.',
    trace({ target, source }) {
      if (!target) return {};
      const sides = [
        [target.wanted, `in ${source}`],
        [target.earlier, 'in the revision before'],
        [target.live, 'live'],
      ] as const;
      const evidence = sides.flatMap(([body, where]) =>
        placesIn(body).flatMap(({ path, value }) => {
          const key = target.shape.at(path).mergeKey;
          const ids = key && Array.isArray(value) ? value.map((item) => itemKey(item, key)) : [];
          return unique(ids.filter((id, index) => ids.indexOf(id) < index)).map(
            (id) => `${formatPath(path)} has ${key} ${id} twice ${where}.`,
          );
        }),
      );
      return { evidence: firstLines(evidence, FIELDS_SHOWN) };
    },
  };
}
