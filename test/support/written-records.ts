import { gzipSync } from 'node:zlib';
import { manifestOf, numbered } from '../../lab/builders/revision.js';
import { lab } from './lab.js';

/**
 * Stores histories that real Helm takes long to make, or never makes. `releases` maps a name to its revisions, each
 * `{objects | manifest, values, number, status, description, chartVersion, templates, bytes, gzip, storage}`.
 */
export async function writeRecords(namespace, releases, manager = 'helm') {
  const items = Object.entries(releases).flatMap(([name, revisions]) =>
    numbered(revisions).map((revision) => toRecord(namespace, name, revision)),
  );
  await lab.kubectl(
    ['create', '--validate=false', '--field-manager', manager, '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
}

function toRecord(namespace, name, revision) {
  const {
    number,
    status,
    objects = [],
    values = {},
    description = 'Upgrade complete',
    chartVersion = '1.0.0',
  } = revision;
  const json = JSON.stringify({
    name,
    namespace,
    version: number,
    info: { status, description, last_deployed: '2026-03-01T12:00:00Z' },
    chart: { metadata: { name: 'app', version: chartVersion }, templates: revision.templates ?? [] },
    config: values,
    manifest: revision.manifest ?? manifestOf(objects),
  });
  const encoded = (revision.bytes ?? (revision.gzip === false ? Buffer.from(json) : gzipSync(json))).toString('base64');
  const labels = { owner: 'helm', name, status, version: String(number) };
  const metadata = { namespace, name: `sh.helm.release.v1.${name}.v${number}`, labels };
  return revision.storage === 'configmap'
    ? { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { release: encoded } }
    : { apiVersion: 'v1', kind: 'Secret', type: 'helm.sh/release.v1', metadata, stringData: { release: encoded } };
}
