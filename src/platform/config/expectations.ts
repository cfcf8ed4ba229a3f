import { matchesGlob } from '../../base/collections.js';
import { formatPath, parsePath, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import type { JsonObject, Value } from '../../model/manifest/json.js';
import { linkTo } from '../../model/manifest/link.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import { matchesAddress } from '../../model/release/address.js';
import type { ReleaseName } from '../../model/release/marks.js';
import { admits } from '../../model/release/versions.js';
import type { Config } from './config.js';

export interface ReleaseExpectation {
  release: string;
  chartVersion: string;
}

export interface ObjectExpectation {
  /** Undefined means every cluster. */
  cluster: string | undefined;
  namespace: string;
  object: string;
  field: Path;
  equals: string;
}

export function releaseExpectations({ expect }: Config): ReleaseExpectation[] {
  return expect.flatMap(({ release, chartVersion }) => (release && chartVersion ? [{ release, chartVersion }] : []));
}

export function objectExpectations({ expect }: Config, on: string): ObjectExpectation[] {
  return expect.flatMap(({ cluster, namespace, object, field, equals }) =>
    object && matchesGlob(cluster ?? '*', on)
      ? [{ cluster, namespace: namespace!, object, field: parsePath(field!), equals: equals! }]
      : [],
  );
}

/** The versions and ranges that the config holds a release to. */
export function expectedVersions(config: Config, cluster: string, named: ReleaseName): string[] {
  return releaseExpectations(config)
    .filter(({ release }) => matchesAddress(release, { ...named, cluster }))
    .map(({ chartVersion }) => chartVersion);
}

export function expectationsOf(config: Config, cluster: string, object: JsonObject): ObjectExpectation[] {
  const link = linkTo(object);
  return objectExpectations(config, cluster).filter((expectation) => {
    const { kind, name, group = link.group, namespace = expectation.namespace } = parseObject(expectation.object);
    return (
      kind.toLowerCase() === link.kind.toLowerCase() &&
      group === link.group &&
      name === link.name &&
      namespace === (link.namespace || namespace)
    );
  });
}

/** Text must be equal. Only what is plainly a range is read as one, since `4.9` may be meant as it stands. */
export function meets(equals: string, value: Value): boolean {
  if (value === undefined || typeof value === 'object') return false;
  return String(value) === equals || (/[<>~^*]|\.x\b/.test(equals) && admits(equals, String(value)));
}

/** Whether the config says that this field is meant to hold just what it does. */
export function isIntended(config: Config, cluster: string, object: JsonObject, path: Path): boolean {
  return expectationsOf(config, cluster, object).some(
    ({ field, equals }) => formatPath(field) === formatPath(path) && equals === getField(object, path),
  );
}
