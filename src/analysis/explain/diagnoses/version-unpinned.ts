import { formatPath } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { formatLink, linkTo } from '../../../model/manifest/link.js';
import { admits, isExact } from '../../../model/release/versions.js';
import { expectedVersions, isIntended } from '../../../platform/config/expectations.js';
import { recordOf, sourceOf } from '../../../sources/flux/links.js';
import { reportedVersion, versionFieldOf } from '../../../sources/pinning/version-field.js';
import { perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import { observeFlux } from '../observation/flux.js';
import type { ScopeSummary } from '../observation/observation.js';
import { describeReach, distinctDeliveries, type Reached } from '../versions/flux-reach.js';
import { fixField } from '../versions/pin-remedies.js';

export const versionUnpinned = perScope({
  codes: { 'version-unpinned': 'Flux deploys the newest chart within a range from a Helm repository.' },
  observe: observeFlux,
  diagnose: (scope, flux) =>
    distinctDeliveries(flux, ({ applier, chart }) => chart ?? applier).flatMap((reached) => judge(reached, scope)),
});

function judge(reached: Reached, { config, clusterName: cluster }: ScopeSummary): PlacedConclusion[] {
  const { object, delivery, about, own } = reached;
  const [source, path] = [sourceOf(object), versionFieldOf(object)];
  // Flux fills in `*` for a chart in Git or a bucket too, and ignores it there.
  if (source?.kind !== 'HelmRepository' || !path) return [];
  const range = String(getField(object, path) || '*');

  const record = recordOf(delivery.applier);
  const expected = record ? expectedVersions(config, cluster, record) : [];
  if (isExact(range) || expected.includes(range) || isIntended(config, cluster, object, path)) return [];

  const name = formatLink(linkTo(object));
  // Flux appends a generation to the version of a chart that it has repacked.
  const running = (own?.baseline?.chart.version ?? reportedVersion(delivery.applier))?.replace(/\+\d+$/, '');
  const wanted = expected.find(isExact) ?? (running && expected.every((each) => admits(each, running)) && running);
  const fix = wanted ? fixField(cluster, object, path, wanted) : { advice: `Run pin-version on ${name}.` };
  return [
    {
      about,
      code: 'version-unpinned',
      severity: 'warning',
      subject: name,
      summary: `${name} deploys every new chart version${range === '*' ? '' : ` within ${range}`} as soon as it is published.`,
      cause: `Its ${formatPath(path)} is ${range === '*' ? '*, which is also the default' : `the range ${range}`}.`,
      evidence: [
        `The chart comes from ${formatLink(source)}.`,
        ...(running ? [`It is at ${running} now.`] : []),
        ...describeReach(reached),
      ],
      remedies: fix.remedies,
      advice: ["If the range is intended, put it under expect in Kedge's config.", fix.advice]
        .filter(Boolean)
        .join(' '),
    },
  ];
}
