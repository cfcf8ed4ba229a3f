import { type KedgeError, refusal } from '../../base/errors.js';
import { formatPath, parsePath, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { isConstraint, isExact, isFloating } from '../../model/release/versions.js';
import { helmCharts, helmReleases, isOfKind, sourceOf } from '../flux/links.js';
import { hasRef } from '../flux/source-ref.js';
import { childRefusal } from './child-refusal.js';

const VERSION_FIELDS: Record<string, string> = {
  'GitLab.apps.gitlab.com': 'spec.chart.version',
  'HelmRelease.helm.toolkit.fluxcd.io': 'spec.chart.spec.version',
  'HelmChart.source.toolkit.fluxcd.io': 'spec.version',
  'HelmChart.helm.cattle.io': 'spec.version',
};
const CUSTOMARY_FIELD: Path = ['spec', 'chart', 'version'];

/** Where a resource of this kind names its chart's version. */
export function versionFieldOf(object: JsonObject): Path | undefined {
  const { kind, group } = linkTo(object);
  const known = VERSION_FIELDS[`${kind}.${group}`];
  if (known) return parsePath(known);
  return getField(object, CUSTOMARY_FIELD) === undefined ? undefined : CUSTOMARY_FIELD;
}

/** The chart version that the resource's controller says it has deployed. */
export function reportedVersion(object: JsonObject): string | undefined {
  return (
    textAt(listAt(object, 'status', 'history')[0], 'chartVersion') ??
    textAt(object, 'status', 'lastAppliedRevision') ??
    textAt(object, 'status', 'artifact', 'revision') ??
    textAt(object, 'status', 'version')
  );
}

/** Why `pin-version` would not write to this object, whatever the field. */
export function targetRefusal(object: JsonObject): KedgeError | undefined {
  const name = formatLink(linkTo(object));
  if (hasRef(object)) return refusal(`${name} has a ref, not a chart version.`, 'Run pin-source on it.');
  return childRefusal(object);
}

/** Why `pin-version` would not write this version to this field. */
export function versionRefusal(object: JsonObject, field: Path, version: string): KedgeError | undefined {
  const name = formatLink(linkTo(object));
  if (!isExact(version) || !/^v?\d\S*$/.test(version)) {
    return refusal(
      `"${version}" ${whyInexact(version)}, so it cannot be used as a pin.`,
      'Give one exact version, such as 4.9.1.',
    );
  }
  const source = (isOfKind(object, helmReleases) || isOfKind(object, helmCharts)) && sourceOf(object);
  if (source && source.kind !== 'HelmRepository' && formatPath(field) === formatPath(versionFieldOf(object)!)) {
    const runbook = source.kind === 'HelmChart' ? 'pin-version' : /^(Git|OCI)Repo/.test(source.kind) && 'pin-source';
    return refusal(
      `${name} takes whichever chart ${formatLink(source)} holds, so Flux ignores a version on it.`,
      runbook ? `Run ${runbook} on ${formatLink(source)}.` : 'Put the chart that you want in that source.',
    );
  }
  const value = getField(object, field) ?? '';
  const holdsVersion = typeof value === 'string' && (isConstraint(value) || isFloating(value));
  if (holdsVersion && field[0] !== 'metadata' && field[0] !== 'status') return undefined;
  return refusal(
    `${name} ${formatPath(field)} is not a field that asks for a version.`,
    'Name the one that does with field=.',
  );
}

function whyInexact(version: string): string {
  if (isFloating(version)) return 'moves';
  return isConstraint(version) && version ? 'is a range' : 'is not a version';
}
