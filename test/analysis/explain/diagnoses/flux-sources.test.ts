import { fluxSources } from '../../../../src/analysis/explain/diagnoses/flux-sources.js';
import {
  buildFlux,
  COMMIT,
  DIGEST,
  expectingField,
  fromGit,
  gitRepository,
  helmRelease,
  kustomization,
  ociRepository,
  resource,
} from './flux.js';
import { forbidden } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => fluxSources.diagnose(...(await buildFlux(spec)));

const from = (source, rest) => ({ deliveries: [{ applier: helmRelease(), source }], ...rest });
const git = (...args) => from(gitRepository(...args));
const oci = (...args) => from(ociRepository(...args));
/** The HelmRelease is itself applied from `source`. */
const viaParent = (source) => ({ deliveries: [{ applier: helmRelease() }, { applier: kustomization, source }] });
const pin = (input, kind = 'Git') => `pin-source prod/shop/${kind}Repository.source.toolkit.fluxcd.io/web ${input}`;
const notReady = (message) => ({ status: { conditions: [{ type: 'Ready', status: 'False', message }] } });
const unseen = { generation: 2, status: { observedGeneration: 1 } };
const [main, tag] = [{ branch: 'main' }, { tag: '1.2.0' }];
const followsMain = gitRepository(main, 'main');

// prettier-ignore
itReports(diagnose, {
  'a branch, with a pin to the commit that runs': [from(followsMain), { code: 'source-unpinned', severity: 'warning', subject: 'shop/GitRepository/web', about: 'shop/web', summary: says('follows branch main'), cause: says('pushed there last'), evidence: says('branch: "main"', `main@sha1:${COMMIT}`, 'chart of shop/HelmRelease/web'), remedies: [pin(`commit=${COMMIT}`)], advice: '' }],
  'a source without a ref': [git(undefined, 'master'), { cause: says('has no spec.ref', 'branch master'), evidence: says('no spec.ref') }],
  'a range, with a pin to the tag that runs': [git({ semver: '1.x' }, '1.2.0'), { cause: says('highest in that range'), remedies: [pin('tag=1.2.0')] }],
  'a floating OCI tag, with a pin to its digest': [oci({ tag: 'latest' }, 'latest'), { code: 'source-unpinned', remedies: [pin(`digest=${DIGEST}`, 'OCI')] }],
  'a branch that was never fetched, with nothing to pin to': [git(main), { evidence: says('not there yet'), remedies: [], advice: says('pin-source', 'tag of a release') }],
  'that a pin must be made in Git too': [git(main, 'main', fromGit), { advice: says('Kustomization/apps', 'in Git', COMMIT) }],
  'a branch other than the one that the config expects': [from(followsMain, { config: expectingField('GitRepository/web', 'spec.ref.branch', 'release') }), { code: 'source-unpinned' }],
  "a Kustomization's branch only as information": [viaParent(followsMain), { severity: 'info', evidence: says('through the parent shop/Kustomization/apps') }],
  'a chart that comes from the bootstrap repository': [git(main, 'main', { name: 'flux-system', namespace: 'flux-system' }), { severity: 'warning' }],
  'a shared source once, on the release that has a record': [from(followsMain, { others: [[{ applier: helmRelease('', { name: 'api' }), source: followsMain }]] }), { about: 'shop/web', evidence: says('HelmRelease/api', 'HelmRelease/web') }],
  'the source of a HelmRelease that has no record yet': [from(followsMain, { running: null }), { about: { namespace: 'shop' } }],

  'a branch served in place of an exact semver': [git({ semver: '1.2.0', branch: 'master' }, 'master'), { code: 'source-mismatch', severity: 'critical', summary: says('asks for semver 1.2.0', 'is serving master'), cause: says('does not show why'), remedies: [pin('tag=1.2.0')], advice: says('is a downgrade, unless') }],
  'a tag that Flux has yet to act on': [git(tag, '1.1.0', unseen), { severity: 'warning', cause: says('has not acted'), remedies: [], advice: says('flux reconcile source git web -n shop') }],
  'a suspended source': [git(tag, '1.1.0', { ...unseen, suspend: true }), { severity: 'critical', cause: says('suspended'), advice: says('flux resume source git web -n shop') }],
  'a fetch that failed': [oci(tag, '1.1.0', { generation: 2, status: { ...unseen.status, ...notReady('tag not found').status } }), { severity: 'critical', cause: says('fetch failed'), evidence: says('not ready: tag not found'), advice: says('flux reconcile source oci web') }],
  'another branch than the one asked for as a warning': [git(main, 'develop'), { code: 'source-mismatch', severity: 'warning', remedies: [] }],
  'another commit than the pinned one': [git({ commit: 'c3'.repeat(20) }, ''), { severity: 'critical', summary: says('is serving revision a1a1a1a.') }],

  'a tag that a ref name overrides': [git({ ...tag, name: 'refs/heads/master' }, 'refs/heads/master'), { code: 'source-mismatch', severity: 'critical', summary: says('looks pinned to tag 1.2.0', 'follows ref refs/heads/master'), cause: 'spec.ref.name takes precedence over spec.ref.tag.', remedies: [pin('tag=1.2.0')] }],
  'a tag that holds only until the range beside it moves': [git({ ...tag, semver: '1.x' }, '1.2.0'), { severity: 'warning', summary: says('for now'), cause: says('some versions take the tag') }],
  'an OCI range that has moved past the tag': [oci({ ...tag, semver: '1.x' }, '1.3.0'), { severity: 'critical', cause: omits('some versions'), advice: says('from 1.3.0 to 1.2.0 is a downgrade') }],
  'an exact semver that overrides the tag, with a pin to the tag alone': [oci({ ...tag, semver: '1.3.0' }, '1.3.0'), { severity: 'critical', evidence: omits('not ready'), remedies: [pin('tag=1.2.0', 'OCI')] }],
  'a commit beside a tag, with a pin to either': [git({ ...tag, commit: COMMIT }, ''), { severity: 'warning', summary: says('follows commit'), cause: says('does not show whether the tag points to that commit'), remedies: [pin('tag=1.2.0'), pin(`commit=${COMMIT}`)] }],
  'a digest whose chart is not the tag beside it': [from(ociRepository({ ...tag, digest: DIGEST }, ''), { running: '1.3.0' }), { severity: 'warning', remedies: [pin('tag=1.2.0', 'OCI'), pin(`digest=${DIGEST}`, 'OCI')] }],
  'no pin for a source that a controller would write over': [git({ ...tag, name: 'refs/heads/master' }, 'master', { ownerReferences: [{ kind: 'Stack', name: 'web', controller: true }] }), { remedies: [], advice: says('exactly one field') }],

  "a pin without an artifact as unchecked, with Flux's error masked": [git(tag, undefined, notReady('cannot clone https://ci:hunter2@git.example.com/web')), { unchecked: says('has no artifact'), hint: says('cannot clone', '(masked)@git.example.com') }],
  'a pin that Flux has yet to fetch as unchecked': [git(tag), { unchecked: says('shop/GitRepository/web has no artifact'), hint: undefined }],
  'what could not be listed or followed as unchecked': [from(undefined, { unlisted: [forbidden], problems: [forbidden] }), { code: 'forbidden' }, { code: 'forbidden' }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a tag that is served': git(tag, '1.2.0'),
  'a commit that is served': git({ commit: COMMIT }, ''),
  'a tag beside the branch that old CRDs add': git({ ...tag, branch: 'master' }, '1.2.0'),
  'a digest beside the tag of its chart': oci({ ...tag, digest: DIGEST }, ''),
  'a branch that the config expects': from(followsMain, { config: expectingField('GitRepository/web', 'spec.ref.branch', 'main') }),
  'the bootstrap repository': viaParent(gitRepository(main, 'main', { name: 'flux-system', namespace: 'flux-system' })),
  'a repository that feeds the Kustomization that applies it': viaParent(gitRepository(main, 'main', fromGit)),
  'a Helm repository, which has no ref': from(resource('source.toolkit.fluxcd.io/v1', 'HelmRepository', {})),
});
