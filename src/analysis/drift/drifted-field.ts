import type { Remedy } from '../../model/finding/finding.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { type DriftFix, driftFixes, driftRemedies, fingerprintOf, whyNot } from './drift-remedies.js';
import { type DriftEntry, nameObject, nameDrift } from './drift-report.js';
import { describeChange, describeHelmUpgrade, describeNextUpgrade, type DriftWrite } from './drift-words.js';
import type { Drift } from './judge.js';
import { outlookFor } from './outlook.js';
import type { AnyScan } from './scan.js';

/** One drift in words, with what it takes to show it among others. It holds no whole value. */
export interface DriftedField extends DriftWrite, Pick<DriftEntry, 'object' | 'path' | 'oneWay' | 'nextUpgrade'> {
  /** Follows its subject. Masked. */
  difference: string;
  /** What the next deploy does to it alone, and to it and others alike. */
  outlook: { one: string; several: string };
  /** Who deploys the release. */
  tool: string;
  /** It stops pods or a rollout, so it is shown by itself, and no "keep all" keeps it. */
  standsAlone: boolean;
  remedies: Remedy[];
}

/** For each fix, the fingerprint of all that it would take of a release. None where part of the release is unknown. */
export type WholeRelease = Partial<Record<DriftFix, string>>;

export function toDriftedField(entry: DriftEntry, drift: Drift, scan: AnyScan): DriftedField {
  const { object, path, change, by, at, run, isWriterInDoubt, oneWay, nextUpgrade, controller } = entry;
  return {
    ...{ object, path, change, by, at, run, isWriterInDoubt, oneWay, nextUpgrade },
    difference: describeChange(entry),
    outlook: {
      one: describeNextUpgrade(entry),
      several: outlookFor(drift, scan, true)?.outlook ?? describeHelmUpgrade(entry, true),
    },
    tool: controller?.tool ?? 'Helm',
    standsAlone: (path === 'spec.replicas' && drift.live === 0) || (path === 'spec.paused' && drift.live === true),
    remedies: driftRemedies(entry, scan.deployer, scan.release.newest.status),
  };
}

/** Where each drift of a release is. */
export function placesOf(scan: AnyScan): Pick<DriftEntry, 'object' | 'path' | 'oneWay'>[] {
  return scan.drift.map(({ object, path, oneWay }) => ({
    object: nameObject(object.ref, scan),
    path: path && formatPath(path),
    ...(oneWay && { oneWay }),
  }));
}

/** Why no fix can take all of this release. Not masked. */
export function whyNotWhole({ unreadable, objects }: AnyScan): string | undefined {
  const unserved = objects.find((object) => object.unserved)?.ref;
  return (
    unreadable[0]?.problem.message ??
    (unserved && `The cluster does not serve ${unserved.kind} as ${unserved.apiVersion}.`)
  );
}

export function wholeReleaseOf(scan: AnyScan): WholeRelease {
  if (whyNotWhole(scan)) return {};
  const places = placesOf(scan);
  return Object.fromEntries(
    driftFixes.map((fix) => [fix, fingerprintOf(places.filter((place) => !whyNot(fix, place)).map(nameDrift))]),
  );
}
