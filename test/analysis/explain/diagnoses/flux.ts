import { buildConfig, buildObservation, buildScope } from '../../../../lab/builders/observation.js';
import { atVersions, byFlux } from './releases.js';

export const COMMIT = 'a1'.repeat(20);
export const DIGEST = `sha256:${'b2'.repeat(32)}`;

export const resource = (apiVersion, kind, spec, { status, ...metadata } = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec,
  status,
});

const source =
  (kind, hash) =>
  (ref, fetched, { suspend, status, ...metadata } = {}) => {
    const artifact = fetched === undefined ? undefined : { revision: [fetched, hash].filter(Boolean).join('@') };
    return resource(
      'source.toolkit.fluxcd.io/v1',
      kind,
      { ref, suspend },
      { ...metadata, status: { artifact, ...status } },
    );
  };

/** `fetched` is the branch or tag of the artifact: empty for a bare hash, and left out when there is no artifact. */
export const gitRepository = source('GitRepository', `sha1:${COMMIT}`);
export const ociRepository = source('OCIRepository', DIGEST);

export const helmRelease = (version, { from = 'HelmRepository', ...metadata } = {}) =>
  resource(
    'helm.toolkit.fluxcd.io/v2',
    'HelmRelease',
    { chart: { spec: { chart: 'app', version, sourceRef: { kind: from, name: 'charts' } } } },
    metadata,
  );

export const kustomization = resource('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {}, { name: 'apps' });
export const fromGit = { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } };

export const gitLab = (version, metadata) =>
  resource('apps.gitlab.com/v1beta1', 'GitLab', { chart: { version } }, metadata);

export const expectingField = (object, field, equals) => ({ expect: [{ namespace: 'shop', object, field, equals }] });

/**
 * The arguments of a Flux diagnosis. `deliveries` are those of release shop/web, which runs chart `running`,
 * or has no Helm record if that is null. `others` are more HelmReleases, without records.
 */
export async function buildFlux({ deliveries, running = '1.2.0', others = [], problems = [], unlisted = [], config }) {
  const observation = running ? await buildObservation({ ...byFlux(atVersions(running)), config }) : undefined;
  const own = { deliveries, problems, observation };
  const releases = [...others.map((each) => ({ deliveries: each, problems: [] })), own];
  const scope = buildScope(observation ? [observation] : [], { config: buildConfig(config) });
  return [scope, { releases, of: new Map(observation ? [[observation, own]] : []), problems: unlisted }];
}
