import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { DriftReport } from '../src/analysis/drift/drift-report.js';
import { count } from '../src/base/words.js';
import type { Finding } from '../src/model/finding/finding.js';
import { startControlPlane } from './control-plane.js';
import { type HelmMajor, helmMajors } from './lab.js';
import { PodLab } from './pod-lab.js';
import { runProgram, waitFor } from './processes.js';
import { projectRoot } from './tools.js';

interface Rehearsal {
  manifest: string;
  hooks?: { manifest: string }[];
  chart: { metadata: { version: string } };
}

interface Answer {
  findings?: Finding[];
  releases?: DriftReport[];
  unchecked?: { reason: string }[];
}

/** Each deploy of the charts in `folder`, as arguments of `helm upgrade --install RELEASE`. */
function deploysOf(folder: string): Record<string, string[]> {
  const values = existsSync(join(folder, 'values.yaml')) ? ['-f', join(folder, 'values.yaml')] : [];
  const changed = [...values, '-f', join(folder, 'change.yaml')];
  const before = join(folder, 'before');
  return {
    install: [before, ...values],
    'new values': [before, ...changed],
    ...(existsSync(join(folder, 'after'))
      ? { 'new chart': [join(folder, 'after'), ...changed] }
      : { 'same again': [before, ...changed] }),
  };
}

/** All that Kedge objects to, of any severity. */
async function complaintsOf(lab: PodLab, args: string[]): Promise<string[]> {
  const program = [join(projectRoot, 'dist/main.js'), ...args, '-o', 'json'];
  const env = { ...lab.env, KEDGE_CONFIG: '', REDIS_URL: '' };
  const { code, stdout, stderr } = await runProgram(process.execPath, program, { env });
  const { findings = [], releases = [], unchecked = [] } = JSON.parse(stdout || '{}') as Answer;
  const lines = [
    ...findings.map(({ severity, code, summary, cause, evidence }) =>
      [`${severity} ${code}: ${summary}`, cause, ...evidence].join('\n      '),
    ),
    ...releases.filter(({ state }) => state !== 'in-sync').map((report) => JSON.stringify(report)),
    ...unchecked.map(({ reason }) => `not checked: ${reason}`),
  ];
  if (code !== 0 && lines.length === 0) lines.push(`exit status ${code}: ${stderr.trim()}`);
  return lines.map((line) => `${args[0]}: ${line}`);
}

async function checkChart(lab: PodLab, major: HelmMajor, folder: string): Promise<number> {
  const release = basename(folder);
  const namespace = await lab.namespace(release);
  const ask = (command: string, ...flags: string[]): Promise<string[]> =>
    complaintsOf(lab, [command, release, '-n', namespace, ...flags]);
  const isReady = async (): Promise<boolean> =>
    (await lab.pods(namespace)).every(
      ({ status }) =>
        status?.phase === 'Succeeded' || status?.conditions?.some((c) => c.type === 'Ready' && c.status === 'True'),
    );
  let total = 0;
  for (const [step, args] of Object.entries(deploysOf(folder))) {
    const deploy = ['upgrade', '--install', release, ...args, '-n', namespace];
    // Unlike helm template, this lets a chart look up the passwords that it made earlier.
    const rehearsal = await lab.helm(major, [...deploy, '--dry-run=server', '-o', 'json']);
    const { manifest, hooks = [], chart } = JSON.parse(rehearsal) as Rehearsal;
    const rendered = [manifest, ...hooks.map((hook) => hook.manifest)].join('\n---\n');
    if (/^kind: "?(\w+WebhookConfiguration|APIService)/m.test(rendered))
      throw new Error(
        `${release} registers a webhook or an API, which no pod can serve here. Switch it off by values.`,
      );
    const file = join(await lab.folder({ 'rendered.yaml': rendered }), 'rendered.yaml');
    const before = await ask('preflight', '--against', file);
    await lab.helm(major, [...deploy, '--wait']);
    await waitFor(`the pods of ${release}`, isReady);
    const complaints = [...before, ...(await Promise.all([ask('explain'), ask('drift')])).flat()];
    const pods = count((await lab.pods(namespace)).length, 'pod');
    const result = complaints.length > 0 ? count(complaints.length, 'finding') : 'no finding';
    console.log(`Helm ${major}  ${release} ${chart.metadata.version}  ${step}  ${pods}  ${result}`);
    for (const complaint of complaints) console.log(`    ${complaint}`);
    total += complaints.length;
  }
  return total;
}

/** A control plane for each Helm, since a chart's cluster-wide objects can exist only once. */
async function checkOn(major: HelmMajor, folders: readonly string[]): Promise<number> {
  const plane = await startControlPlane({ pods: true });
  const interrupt = (): void => void plane.stop().then(() => process.exit(1));
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    let total = 0;
    for (const folder of folders) total += await checkChart(new PodLab(plane), major, folder);
    return total;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    await plane.stop();
  }
}

const folders = process.argv.slice(2).map((folder) => resolve(folder));
const unfit = folders.find((folder) => !['before/Chart.yaml', 'change.yaml'].every((f) => existsSync(join(folder, f))));
if (folders.length === 0 || unfit) {
  console.error(`Usage: scripts/healthy-charts FOLDER…\n${unfit ?? 'Each'} needs before/Chart.yaml and change.yaml.`);
  process.exit(1);
}
let total = 0;
for (const major of helmMajors) total += await checkOn(major, folders);
console.log(`${count(total, 'finding')} in ${count(folders.length, 'chart')}.`);
process.exit(total > 0 ? 2 : 0);
