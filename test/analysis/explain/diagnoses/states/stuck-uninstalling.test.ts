import { toLiveObject } from '../../../../../lab/builders/live-object.js';
import { buildObservation } from '../../../../../lab/builders/observation.js';
import { stuckUninstalling } from '../../../../../src/analysis/explain/diagnoses/states/stuck-uninstalling.js';
import { before, byFlux, withMetadata } from '../releases.js';
import { itIsQuietAbout, itReports, says } from '../table.js';
import { hookOf, job, noImage, NONE_DEPLOYED, running, runsOf } from './releases.js';

async function diagnose({ left = before, ...spec }) {
  const seen = await buildObservation(spec);
  const { revision, objects } = seen.history.at(-1);
  const lives = objects.map((each) =>
    toLiveObject(
      each,
      left.find(({ kind }) => kind === each.ref.kind),
      'shop',
    ),
  );
  return stuckUninstalling.diagnose(seen, { revision, objects: lives, runs: runsOf(revision, seen, spec) });
}

const uninstalling = (rest, hooks = []) => ({
  revisions: [{ objects: before, status: 'uninstalling', hooks, info: { deleted: '2026-03-01T12:00:00Z' } }],
  ...rest,
});
const held = withMetadata(before[0], { deletionTimestamp: '2026-03-01T12:00:00Z', finalizers: ['example.com/hold'] });

// prettier-ignore
itReports(diagnose, {
  'the hook that it stopped at': [uninstalling({ lives: [running()], problem: noImage, pastedError: NONE_DEPLOYED }, [hookOf(job('pre-delete'), 'Running')]), { code: 'stuck-uninstalling', cause: says('pre-delete hook Job/migrate', 'cannot pull'), evidence: says('Still there: ConfigMap/settings'), remedies: ['cancel-uninstall'], advice: says('helm uninstall web -n shop --no-hooks'), answers: [says('no deployed releases')] }],
  'what is already deleted, and no guess at why': [uninstalling({ left: [before[0]] }), { cause: says('does not say which'), evidence: says('Already deleted: Deployment/web and Service/web') }],
  'the finalizer that it waits for': [uninstalling({ left: [held] }), { cause: says('delete ConfigMap/settings, but'), evidence: says('example.com/hold'), remedies: [], advice: says('its controller') }],
  'no removal of a finalizer that protects data': [uninstalling({ left: [withMetadata(held, { finalizers: ['kubernetes.io/pvc-protection'] })] }), { advice: says('A pod still uses the claim') }],
  'no repair of a record that Flux owns': [byFlux(uninstalling()), { remedies: [], advice: says('deployed by Flux') }],
});

itIsQuietAbout(async (spec) => stuckUninstalling.diagnose(await buildObservation(spec), undefined), {
  'a deployed release': { revisions: [{ objects: before }] },
});
