import { join } from 'node:path';
import { expect } from 'vitest';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { runCommand } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';
import { admin, chartOf, deployArgs, newNamespace } from '../drift/support.js';

/** Validation downloads every schema of the cluster, and the server checks the objects anyway. */
export const quickly = ['--disable-openapi-validation'];

export const summarise = ({ json }) => json.findings.map(({ code, subject }) => `${code} ${subject}`).sort();
export const findingOf = ({ json }, code) => json.findings.find((finding) => finding.code === code);
export const explain = (namespace, release, ...flags) => runCommand(['explain', `${namespace}/${release}`, ...flags]);

export async function manifestFile(objects) {
  const text = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return join(await lab.folder({ 'next.yaml': text }), 'next.yaml');
}

/** Release `app` in a new namespace, installed by real Helm unless there are no `objects`. */
export async function releaseOf(major, objects) {
  const namespace = await newNamespace('preflight');
  const refTo = (object) => ({ ...refOf(object), namespace });
  const app = {
    namespace,
    upgrade: async (next, ...flags) => lab.tryHelm(major, [...deployArgs(namespace, await chartOf(next)), ...flags]),
    preflight: async (next, ...flags) =>
      runCommand(['preflight', `${namespace}/app`, ...(next ? ['--against', await manifestFile(next)] : []), ...flags]),
    live: (object) => admin.get(refTo(object)),
    create: (object) => admin.create(refTo(object), object, { manager: 'kubectl-create' }),
    edit: (object, patch, manager = 'kubectl-edit') => admin.patch(refTo(object), 'merge', patch, { manager }),
  };
  if (objects) expect(await app.upgrade(objects)).toMatchObject({ code: 0 });
  return app;
}

export const user = terminalUser();

export async function expectRefusal(refusal, ...words) {
  for (const each of words) expect(await refusal).toContain(each);
}
