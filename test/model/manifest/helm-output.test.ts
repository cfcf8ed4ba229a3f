import { describe, expect, it } from 'vitest';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { manifestIn } from '../../../src/model/manifest/helm-output.js';
import { toYaml } from '../../../src/model/manifest/yaml.js';

const object = (name) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n  a: |+\n    NOTES:\n    b\n`;
const [hook, manifest] = ['hook', 'web'].map((name) => `---\n# Source: app/templates/${name}.yaml\n${object(name)}`);
const status = 'NAME: app\nLAST DEPLOYED: Tue Dec 29 13:09:24 2026\nNAMESPACE: shop\nSTATUS: deployed\nREVISION: 2\n';
const values = 'USER-SUPPLIED VALUES:\nnull\n\nCOMPUTED VALUES:\nMANIFEST:\n  a: 1\nNOTES:\n  a: 1\nkind: x\n\n';
const notes = `NOTES:\nError: a: b\n---\n${object('in-notes')}MANIFEST:\n`;
const sections = `HOOKS:\n${hook}MANIFEST:\n${manifest}\n`;
const record = { name: 'app', manifest, hooks: [{ path: 'app/templates/hook.yaml', manifest: object('hook').trim() }] };
const logs = [
  'WARNING: Kubernetes configuration file is group-readable. This is insecure. Location: /home/a/.kube/config\n',
  'Pulled: example.com/app:1.0.0\nDigest: sha256:00\n',
  'install.go:225: 2026-12-29 13:09:25.86 +0000 UTC m=+0.08 [debug] Original chart version: ""\n',
  'coalesce.go:286: warning: cannot overwrite table with non table for app.m (map[x:1])\n',
  'level=WARN msg="this chart is deprecated"\n',
  'W1229 13:09:25.123456   41 warnings.go:70] unknown field "spec.x"\n',
];
const read = (text) => parseManifest(manifestIn(text, 'f'), 'f').map(({ template, body }) => ({ template, body }));
const clean = parseManifest(hook + manifest, 'f').map(({ template, body }) => ({ template, body }));

describe.each([
  ['helm template', hook + manifest],
  ['helm template --dependency-update', `Hang tight: we fetch: charts\n...Done\nSaving 1 charts\n${hook}${manifest}`],
  ['a dry run', `Release "app" has been upgraded. Happy Helming!\n${status}${sections}`],
  ['a dry run with values and notes', status + values + sections + notes],
  ['-o json', `${JSON.stringify(record)}\n`],
  ['-o yaml', toYaml(record)],
])('%s', (_name, text) => {
  it('gives the objects of the clean manifest', () => expect(read(text)).toEqual(clean));

  it('gives them wherever a log line falls', () => {
    const lines = text.split(/(?<=\n)/);
    for (const log of logs) {
      for (let at = 0; at <= lines.length; at++) {
        const mixed = lines.toSpliced(at, 0, log).join('');
        expect(read(mixed), mixed).toEqual(clean);
      }
    }
  });
});

it.each([
  [`${status}${notes}`, 'has no MANIFEST section'],
  [`${status}HOOKS:\n${hook}`, 'has no MANIFEST section'],
  [`${manifest}Error: YAML parse error on app/templates/b.yaml\n`, 'line 10: Helm reported an error'],
  [`${logs[0]}Error: UPGRADE FAILED: another operation is in progress\n`, 'line 2: Helm reported an error'],
  [`${status}${sections}---\n# HIDDEN: The Secret output has been suppressed\n`, 'lacks its Secrets'],
  [status + sections + notes + status + sections, 'second release'],
  [`  b: the end of an object\n${manifest}`, 'line 1: this document is not a Kubernetes object'],
  [`${logs[0]}${status}${sections.replace('{name: web}', '{name: web}: [')}`, 'line 22: invalid YAML'],
])('names why it cannot use a file (%#)', (text, message) => expect(() => read(text)).toThrow(message));
