import { commandLine, formatTime } from '../../../../base/words.js';
import { textAt } from '../../../../model/manifest/json.js';
import { describeDeployer } from '../../../../sources/helm/deployer.js';
import { storageResources } from '../../../../sources/helm/record-ref.js';
import { perScope, type PlacedConclusion } from '../../observation/diagnosis.js';
import {
  allObservations,
  type AnySummary,
  type ReleaseSummary,
  type ScopeSummary,
} from '../../observation/observation.js';

export const staleRecord = perScope({
  codes: {
    'stale-record':
      'Argo CD or Flux has taken over the objects of a Helm release, whose record no longer describes them.',
  },
  observe: async () => undefined,
  diagnose: (scope) => scope.stale.map((seen) => conclude(seen, scope)),
});

function conclude(seen: ReleaseSummary, scope: ScopeSummary): PlacedConclusion {
  const { release, deployer, baseline } = seen;
  const { name, namespace, newest } = release;
  const successor =
    deployer.kind === 'argocd' ? deployer.application.name : deployer.kind === 'flux' && deployer.helmRelease?.name;
  const isCovered = allObservations<AnySummary>(scope).some(
    ({ release: other }) =>
      other.namespace === namespace && textAt(other.reconciler?.object, 'metadata', 'name') === successor,
  );
  const records = ['-n', namespace, 'delete', storageResources[newest.storage].plural, '-l', `owner=helm,name=${name}`];
  return {
    about: seen,
    code: 'stale-record',
    severity: 'warning',
    subject: 'Helm record',
    summary: `The Helm record of ${name} is stale: helm rollback would bring back old objects, and helm uninstall would delete the ones in use.`,
    cause: `Its objects are now deployed by ${describeDeployer(deployer)}, which does not write this record.`,
    evidence: [
      `The record ends at revision ${newest.number}${baseline ? `, chart ${baseline.chart.name} ${baseline.chart.version}` : ''}, written at ${formatTime(newest.modifiedAt)}.`,
      'Kedge does not use this record to find drift or to plan a fix.',
      isCovered
        ? `The objects and their pods are checked as release ${successor}.`
        : `This answer does not cover the objects or their pods. For those, explain ${successor}.`,
    ],
    advice: `If you will not deploy it with Helm again, delete only the record: ${commandLine(['kubectl', ...records])}`,
  };
}
