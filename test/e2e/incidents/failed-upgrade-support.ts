import { expect } from 'vitest';
import { attempt, describeError, KedgeError } from '../../../src/base/errors.js';
import { withoutConsequences } from '../../../src/model/finding/finding.js';
import { admin, chartOf, deployArgs } from '../../analysis/drift/support.js';
import { runCommand, runConfirmed } from '../../support/in-process.js';
import { lab } from '../../support/lab.js';

const apiVersions = { Deployment: 'apps/v1', Job: 'batch/v1' };

export function refTo(namespace, object) {
  const [kind, name] = object.split('/');
  return { apiVersion: apiVersions[kind] ?? 'v1', kind, name, namespace };
}

export const liveOf = (namespace, object) => admin.get(refTo(namespace, object));
export const codesOf = (findings) => findings.map(({ code }) => code);

/** Those that are shown, without the ones that stand as their evidence. */
export const causesOf = async (...words) => withoutConsequences(await findingsOf(...words));

export async function findingsOf(...words) {
  const { json } = await runCommand(['explain', ...words]);
  expect(json.unchecked).toEqual([]);
  return json.findings;
}

/** Runs a runbook to its end, and gives the run. */
export async function fix(runbook, release, inputs = {}, options = {}) {
  const pairs = Object.entries(inputs).map((input) => input.join('='));
  const result = await runConfirmed(['run', runbook, release, ...pairs], options);
  expect(result.code, JSON.stringify(result)).toBe(0);
  return result.json;
}

export function follow({ remedy, namespace, release }, options = {}) {
  return fix(remedy.runbook, `${namespace}/${release}`, remedy.inputs, options);
}

/** What Kedge says when it refuses to plan. */
export async function refusalOf(runbook, release, ...inputs) {
  const outcome = await attempt(runCommand(['run', runbook, release, ...inputs, '--dry-run']));
  expect(outcome).toBeInstanceOf(KedgeError);
  return describeError(outcome);
}

/** Installs or upgrades release `app`, whatever comes of it. */
export async function tryDeploy(major, namespace, objects, ...flags) {
  return lab.tryHelm(major, [...deployArgs(namespace, await chartOf(objects)), ...flags]);
}

export async function deploy(major, namespace, objects, ...flags) {
  expect(await tryDeploy(major, namespace, objects, ...flags)).toMatchObject({ code: 0 });
}

export function annotated(object, annotations) {
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function service(name, spec = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { ports: [{ name: 'http', port: 80 }], ...spec },
  };
}
