import { z } from 'zod';
import { KedgeError, refusal } from '../../base/errors.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { assertFieldExists, getField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { admits, isDowngrade, isExact, withoutEquals } from '../../model/release/versions.js';
import { expectationsOf, expectedVersions, meets } from '../../platform/config/expectations.js';
import { writtenText } from '../../platform/config/yaml-file.js';
import { helmReleases, isOfKind, recordOf } from '../../sources/flux/links.js';
import { isSuspended } from '../../sources/flux/status.js';
import { describeLastingChange } from '../../sources/pinning/declared-in.js';
import { reportedVersion, targetRefusal, versionFieldOf, versionRefusal } from '../../sources/pinning/version-field.js';
import { fieldParameter } from '../engine/parameters.js';
import type { Planner } from '../engine/plan/planner.js';
import { defineAction } from './action.js';

export const pinVersion = defineAction({
  name: 'pin-version',
  summary:
    "Sets one exact version on the resource that owns a chart, such as an operator's resource or a HelmRelease. It refuses that resource's children.",
  parameters: z.strictObject({
    version: writtenText.describe('One version, never a range.'),
    field: fieldParameter.optional().describe("Default: the field that `expect:` names, or the kind's usual one."),
  }),
  whenUndone: 'This brings the incident back: the controller again deploys the version that was asked for before.',
  async plan({ version, field: given }, planner) {
    const subject = await planner.object(undefined);
    const live = planner.writable(subject);
    const name = planner.name(subject.ref);
    const unsuitable = targetRefusal(live);
    if (unsuitable) throw unsuitable;

    const field = chooseField(given, live, name, planner);
    const refused = versionRefusal(live, field, version);
    if (refused) throw refused;
    planner.literal(subject, field, version);
    const current = getField(live, field) as string | undefined;
    if (current === version) {
      throw refusal(
        `${name} ${formatPath(field)} is already ${version}.`,
        "If another version still runs, read the resource's status and its controller's log.",
      );
    }
    await planner.update(subject, [{ path: field, value: version }]);

    const isChartVersion = formatPath(field) === formatPath(versionFieldOf(live) ?? []);
    const asked = current && isExact(current) ? withoutEquals(current) : undefined;
    const running = (isChartVersion ? reportedVersion(live) : undefined) ?? asked;
    if (running && isDowngrade(running, version))
      planner.warn(`Going from ${running} to ${version} is a downgrade. Data migrations are not undone.`);
    const unmet = unmetExpectation(live, field, version, planner);
    if (unmet) planner.next(`Kedge's config expects ${unmet}. Change it too, or explain will report ${version}.`);
    planner.warn(
      isSuspended(live)
        ? `${name} is suspended, so nothing is deployed until it is resumed.`
        : `The controller of ${name} then deploys ${version}, which may restart pods. This plan cannot show those changes.`,
    );
    const lasting = describeLastingChange(live, `${formatPath(field)}: ${version}`);
    if (lasting) planner.next(lasting);
  },
});

function chooseField(given: Path | undefined, live: JsonObject, name: string, { config, cluster }: Planner): Path {
  const expected = expectationsOf(config, cluster.name, live).map(({ field }) => field);
  const usual = versionFieldOf(live);
  const isAmong = (paths: (Path | undefined)[], path: Path): boolean =>
    paths.some((each) => each && formatPath(each) === formatPath(path));
  if (given) {
    // An open schema would store a misspelt field, and the operator would ignore it.
    if (!isAmong([usual, ...expected], given)) assertFieldExists(given, [live], name);
    return given;
  }
  if (usual && (expected.length === 0 || isAmong(expected, usual))) return usual;
  if (expected.length === 1) return expected[0]!;
  const choices = expected.length > 0 ? `Choose from: ${expected.map(formatPath).join(', ')}.` : undefined;
  throw new KedgeError('usage', `Kedge cannot tell which field of ${name} holds its version.`, {
    hint: `Name it with field=. ${choices ?? "To set it permanently, add an expect: entry to Kedge's config."}`,
  });
}

function unmetExpectation(live: JsonObject, path: Path, version: string, planner: Planner): string | undefined {
  const { config, cluster } = planner;
  const ofObject = expectationsOf(config, cluster.name, live).find(
    ({ field, equals }) => formatPath(field) === formatPath(path) && !meets(equals, version),
  );
  const release = isOfKind(live, helmReleases) && recordOf(live);
  const ofRelease = release ? expectedVersions(config, cluster.name, release) : [];
  return ofObject?.equals ?? ofRelease.find((constraint) => !admits(constraint, version));
}
