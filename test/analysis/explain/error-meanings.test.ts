import { describe, expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { meaningOf } from '../../../src/analysis/explain/error-meanings.js';
import { parseHelmErrors } from '../../../src/sources/helm/helm-error.js';
import { releaseNamedIn } from '../../../src/sources/helm/state-errors.js';
import { omits, says } from './diagnoses/table.js';

async function explain(pasted, stored) {
  const seen = stored && (await buildObservation({ revisions: [stored] }));
  const { code, summary, cause, advice, evidence = [] } = meaningOf([parseHelmErrors(pasted).at(-1)], seen);
  return { code, text: [summary, cause, ...evidence, advice].join('\n') };
}

const executing = (at, problem, file = 'shop/templates/all.yaml') =>
  `template: ${file}:5:15: executing "${file}" at <${at}>: ${problem}`;
const NIL = executing('.Values.metrics.service.port', 'nil pointer evaluating interface {}.service');
const SCHEMA = "values don't meet the specifications of the schema(s) in the following chart(s):\nshop:\n";

// prettier-ignore
it.each([
  [NIL, 'template-error', 'all.yaml:5', 'no metrics', '--reuse-values', '--reset-then-reuse-values'],
  ['shop/templates/all.yaml:1:58\n  executing "shop/templates/all.yaml" at <include "x" .>:\n    error calling include:\nshop/templates/_h.tpl:1:26\n  executing "x" at <.Values.global.image.tag>:\n    nil pointer evaluating interface {}.image', 'template-error', '_h.tpl:1', 'no global'],
  [executing('.Values.auth.user', 'nil pointer evaluating interface {}.user', 'shop/charts/db/templates/a.yaml'), 'template-error', 'no db.auth'],
  [executing('"y"', 'nil pointer evaluating interface {}.pw'), 'template-error', 'lookup'],
  [executing('.Values.image.tag', "can't evaluate field tag in type interface {}"), 'template-error', 'image is not a map'],
  [executing('.Values.name', "can't evaluate field Values in type string"), 'template-error', '$.Values'],
  [executing('b64enc', 'invalid value; expected string'), 'template-error', '--set-string'],
  [executing('include "a.b" .', 'error calling include: template: no template "a.b" associated with template "gotpl"'), 'template-error', 'named template a.b'],
  ['execution error at (shop/templates/all.yaml:5:8): db.host is required', 'template-error', 'db.host is required', 'values file'],
  ['execution error at (shop/templates/NOTES.txt:9:4): \nPASSWORDS ERROR: You must provide your current passwords', 'template-error', 'current passwords'],
  ['parse error at (shop/templates/all.yaml:1): function "foo" not defined', 'template-error', 'foo not defined'],
  ['YAML parse error on shop/templates/all.yaml: error converting YAML to JSON: yaml: line 5: mapping values are not allowed in this context', 'template-error', 'line 5', 'rendered text'],
  ['error validating "": error validating data: [apiVersion not set, kind not set]', 'template-error', 'no apiVersion'],
  [`${SCHEMA}- at '/replicas': got string, want integer`, 'values-error', 'shop: replicas: got string'],
  ['failed to parse bad.yaml: error converting YAML to JSON: yaml: mapping values are not allowed in this context', 'values-error', 'bad.yaml'],
  ['failed parsing --set data: key "a" has no value', 'values-error', 'comma'],
  ['open prod.yaml: no such file or directory', 'values-error', 'prod.yaml'],
  ['An error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies: found in Chart.yaml, but missing in charts/ directory: redis, common', 'chart-error', 'redis, common', 'helm dependency build'],
  ['the lock file (Chart.lock) is out of sync with the dependencies file (Chart.yaml). Please update the dependencies', 'chart-error', 'helm dependency update'],
  ['chart requires kubeVersion: >=1.25.0 which is incompatible with Kubernetes v1.30.2-eks-1552ad0', 'chart-error', 'pre-release', '-0'],
  ['chart "shop" matching 9.9.9 not found in acme index. (try \'helm repo update\'): no chart version found for shop-9.9.9', 'chart-error', 'shop 9.9.9', 'helm repo update'],
  ['could not download chart: chart "shop" version "9.9.9" not found in https://charts.example.com repository', 'chart-error', 'shop 9.9.9'],
  ['repo acme not found', 'chart-error', 'helm repo add'],
  ['path "./nope" not found', 'chart-error', 'no chart at ./nope'],
  ['failed to perform "FetchReference" on source: GET "https://r.example/v2/shop/manifests/1.0.0": response status code 401: unauthorized', 'chart-error', 'helm registry login'],
  ['failed to perform "FetchReference" on source: r.example/shop:1.0.0: not found', 'chart-error', 'helm show chart'],
  ['looks like "https://charts.example.com" is not a valid chart repository or cannot be reached: Get "https://charts.example.com/index.yaml": context deadline exceeded', 'chart-error', 'did not answer'],
  ['release name "Bad_Name": invalid release name, must match regex', 'helm-usage', '53 characters'],
  ['unknown flag: --rollback-on-failure', 'helm-usage', 'another version'],
  ['"helm upgrade" requires 2 arguments', 'helm-usage', 'variable'],
  ['invalid argument "300" for "--timeout" flag: time: missing unit in duration "300"', 'helm-usage', '300s'],
  ['Kubernetes cluster unreachable: Get "http://localhost:8080/version": dial tcp [::1]:8080: connect: connection refused', 'cluster-access', 'no kubeconfig'],
  ['kubernetes cluster unreachable: the server has asked for the client to provide credentials', 'cluster-access', 'expired'],
  ['Kubernetes cluster unreachable: Get "https://k8s.example/version": context deadline exceeded', 'cluster-access', 'did not answer'],
  ['query: failed to query with labels: secrets is forbidden: User "bob" cannot list resource "secrets" in API group "" in the namespace "shop"', 'cluster-access', 'bob', 'list secrets in namespace shop', 'records'],
  ['could not get apiVersions from Kubernetes: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: the server is currently unable to handle the request', 'cluster-access', 'metrics.k8s.io/v1beta1', 'apiservices'],
  ['"app" has no deployed releases', 'release-missing', 'upgrade --install'],
  ['uninstall: Release not loaded: app: release: not found', 'release-missing', 'namespace'],
  ['release has no 7 version', 'release-missing', '--history-max'],
  ['create: failed to create: namespaces "shop" not found', 'release-missing', '--create-namespace'],
  ['create: failed to create: Request entity too large: limit is 3145728', 'record-too-large', '.helmignore'],
  ['release: already exists', 'stuck-pending', 'Two deploys'],
  ['1 error occurred:\n\t* configmaps "settings" already exists', 'upgrade-failed', 'renders it twice'],
  ['release app failed, and has been uninstalled due to atomic being set: context deadline exceeded', 'upgrade-failed', 'ran out of time'],
  ['failed pre-install: 1 error occurred:\n\t* job migrate failed: BackoffLimitExceeded', 'hook-failed', 'pre-install hook'],
  ['warning: Hook pre-upgrade a.yaml failed: Job.batch "migrate" is invalid: spec.template: Invalid value: {}: field is immutable', 'hook-blocked', 'before-hook-creation'],
  ['upgrade retries exhausted', 'upgrade-failed', 'Flux', '--reset'],
  ['the moon is full', 'unrecognised-error', 'does not recognise'],
])('reads %s', async (error, code, ...phrases) => {
  expect(await explain(`Error: UPGRADE FAILED: ${error}`)).toEqual({ code, text: says(...phrases) });
});

// prettier-ignore
it.each([
  ['a CI log', `2026-03-01T12:00:00.1234567Z Release "app" does not exist.\n2026-03-01T12:00:01.1234567Z \u001b[31mError: UPGRADE FAILED: ${NIL}\u001b[0m\n2026-03-01T12:00:02Z Error: Process completed with exit code 1.`],
  ['Terraform', `╷\n│ Error: template: shop/templates/all.yaml:5:15: executing\n│ "shop/templates/all.yaml" at <.Values.metrics.service.port>: nil pointer\n│ evaluating interface {}.service\n│\n│   with helm_release.app,\n│   on main.tf line 1, in resource "helm_release" "app":\n│    1: resource "helm_release" "app" {\n╵`],
  ['Flux', `Helm upgrade failed for release shop/app with chart shop@1.2.0: ${NIL.replaceAll('"', '\\"')}`],
  ['Helmfile', `in ./helmfile.yaml: failed processing release app: command "/usr/bin/helm" exited with non-zero status:\n\nEXIT STATUS\n  1\n\nSTDERR:\n  Error: UPGRADE FAILED: ${NIL}\n\nCOMBINED OUTPUT:\n  Error: UPGRADE FAILED: ${NIL}`],
])('reads an error as %s wraps it', async (_name, pasted) => {
  expect(await explain(pasted)).toEqual({ code: 'template-error', text: says('the values have no metrics.') });
});

describe('with a record', () => {
  // prettier-ignore
  it.each([
    ['a default that the stored chart lacks', NIL, {}, says('That is what --reuse-values does', 'Revision 1 has no metrics')],
    ['no blame on --reuse-values for a value that the release had', NIL, { values: { metrics: {} } }, omits('--reuse-values')],
    ['a required value that was supplied before', 'execution error at (shop/templates/a.yaml:5:8): .Values.db.host is required', { values: { db: { host: 'db' } } }, says('was supplied db.host, as text')],
    ['an old value that the schema refuses', `${SCHEMA}- at '/image': additional properties 'pull' not allowed`, { values: { image: { pull: true } } }, says('was supplied image.pull')],
    ["the same in the older validator's words", `${SCHEMA}- (root): Additional property extra is not allowed`, { values: { extra: 1 } }, says('was supplied extra')],
  ])('gives %s', async (_name, error, stored, text) => {
    expect(await explain(`Error: ${error}`, stored)).toMatchObject({ text });
  });
});

it.each([
  '"app" has no deployed releases',
  'create: failed to create: Secret "sh.helm.release.v1.app.v3" is invalid: data: Too long',
  'uninstall: Release not loaded: app: release: not found',
  'Helm install failed for release shop/app with chart shop@1.0.0: no',
])('finds the release in %s', (error) => {
  expect(releaseNamedIn(parseHelmErrors(error)[0])).toBe('app');
});
