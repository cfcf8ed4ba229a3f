import { buildState } from '../../../../../lab/builders/recorded-state.js';
import { sourceFailing } from '../../../../../src/analysis/explain/diagnoses/controllers/source-failing.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

function diagnose([incident, users = 1]) {
  const [applier, source] = ['HelmRelease', 'GitRepository'].map((kind) =>
    buildState(incident).find((each) => each.kind === kind),
  );
  const releases = Array.from({ length: users }, () => ({ deliveries: [{ applier, source }], problems: [] }));
  return sourceFailing.diagnose({}, { releases });
}

itReports(diagnose, {
  'a source that Ready HelmReleases share, once': [
    ['flux-source-lost', 3],
    {
      subject: 'flux-system/GitRepository/web',
      summary: says('still serves 1.0.0@sha1:'),
      evidence: says('not found'),
    },
  ],
});

itIsQuietAbout(diagnose, {
  'a source that is Ready': ['flux-hotfix'],
  'a source whose HelmRelease tells of it': ['flux-source-failed'],
});
