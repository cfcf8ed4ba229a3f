import { attempt, KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { objectAt } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { Masker, type Reader } from '../../model/masking/masker.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import type { IgnoreRule } from '../../platform/config/schema.js';
import { type Deployer, detectDeployer, hasTakenOver } from '../../sources/helm/deployer.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import { maskerFor, type ParsedRevision, type Revision } from '../../sources/helm/revision.js';
import { applicationOf, type DeclaredRelease } from '../../sources/releases/reconcilers.js';
import type { DriftContext } from './evidence.js';
import { withExcuse } from './excuses.js';
import { type Drift, judgeObject } from './judge.js';
import { lackOfVerdict, syncJudgeFor } from './sync-verdicts.js';
import { writerFor } from './writer.js';

/** What was deployed, held against the live objects. Nothing in it is masked yet, and nothing in it reads the cluster. */
export interface ReleaseScan<State extends ReleaseOutline = ReleaseState> {
  release: State;
  deployer: Deployer;
  /** The Helm revision that was compared. Undefined when there is none, or it cannot be read. */
  baseline: Revision | undefined;
  objects: LiveObject[];
  drift: Drift[];
  /** Without `includeHarmless`, only what a rule or its writer excuses. */
  ignored: Drift[];
  unreadable: { object: ObjectRef | undefined; problem: KedgeError }[];
  /** The account may not list the journals that would tell who wrote a drift. */
  lacksJournals?: boolean;
  masker: Masker;
}

/** Of a Helm record or of an Application. */
export type AnyScan = ReleaseScan<ReleaseOutline>;

export interface ScanOptions {
  ignore: readonly IgnoreRule[];
  includeHarmless?: boolean;
  /** The cluster's access, which says whether free text may be shown. */
  reader?: Reader;
}

type Reads = Pick<DriftContext, 'autoscalers' | 'failedWrites'>;

export function noBaseline({ label, newest }: ReleaseState): KedgeError {
  const problem = `${label} has no deployed revision to compare with: revision ${newest.number} is ${newest.status}.`;
  return new KedgeError('not-found', problem, { hint: 'Run explain on the release.' });
}

/** It reads nothing but what it asks of `reads`. */
export async function judgeRelease(
  release: ReleaseState,
  recorded: ParsedRevision | KedgeError,
  objects: LiveObject[],
  reads: Reads,
  options: ScanOptions,
): Promise<ReleaseScan> {
  const scan = emptyScan(release, objects, options);
  if (recorded instanceof KedgeError) return { ...scan, unreadable: [{ object: undefined, problem: recorded }] };
  scan.baseline = recorded.revision;
  await attempt(maskerFor([scan.baseline], scan.masker));
  // What another deployer has written since is no drift from this record.
  return hasTakenOver(scan.deployer) ? scan : judgeObjects(scan, reads, options);
}

export async function judgeDeclared(
  release: DeclaredRelease,
  objects: LiveObject[],
  autoscalers: Reads['autoscalers'],
  options: ScanOptions,
): Promise<AnyScan> {
  const scan = emptyScan(release, objects, options);
  const application = applicationOf(release);
  const problem = application
    ? lackOfVerdict(application)
    : new KedgeError('not-found', `${nameReconciler(release.reconciler)} has installed nothing to compare with.`, {
        hint: 'Run explain on it.',
      });
  if (problem) scan.unreadable.push({ object: undefined, problem });
  scan.masker.learnObjects(objects.map(({ recorded }) => recorded.body));
  return judgeObjects(scan, { autoscalers, failedWrites: async () => [] }, options);
}

function emptyScan<State extends ReleaseOutline>(
  release: State,
  objects: LiveObject[],
  { reader }: ScanOptions,
): ReleaseScan<State> {
  const masker = new Masker(reader).learnObjects(objects.map(({ live }) => live));
  if (release.reconciler) masker.learnValues(objectAt(release.reconciler.object, 'spec'));
  const deployer = detectDeployer(release, objects);
  return { release, deployer, baseline: undefined, objects, drift: [], ignored: [], unreadable: [], masker };
}

async function judgeObjects<Scan extends AnyScan>(scan: Scan, reads: Reads, options: ScanOptions): Promise<Scan> {
  const { release, objects, deployer, baseline } = scan;
  const writer = writerFor(release, deployer, baseline?.applyMethod);
  const context = { release, writer, neighbours: objects, ...reads, includeHarmless: options.includeHarmless };
  const application = applicationOf(release);
  const besideGit = application && syncJudgeFor(application);
  for (const object of objects) {
    await yieldToEventLoop();
    if (object.problem) {
      scan.unreadable.push({ object: object.ref, problem: object.problem });
      continue;
    }
    const excuse = (drift: Drift): Drift => withExcuse(drift, release, options.ignore);
    const compared = object.live && object.unknownBody ? [] : (await judgeObject(object, context)).map(excuse);
    for (const drift of besideGit ? besideGit(object, compared).map(excuse) : compared) {
      if (drift.ignored) scan.ignored.push(drift);
      else if (drift.undecided) scan.unreadable.push({ object: object.ref, problem: drift.undecided });
      else scan.drift.push(drift);
    }
  }
  // Showing the drift will need it, and cannot pause.
  if (scan.drift.length > 0) await scan.masker.settle();
  return scan;
}
