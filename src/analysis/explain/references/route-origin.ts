import { capitalise } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { dig, type JsonObject } from '../../../model/manifest/json.js';
import { identityOf, refOf } from '../../../model/manifest/object-ref.js';
import { describeLastSyncs } from '../../../sources/argocd/syncs.js';
import { ownsRecord } from '../../../sources/helm/deployer.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { applicationOf } from '../../../sources/releases/reconcilers.js';
import { driftRemedies, putsBack } from '../../drift/drift-remedies.js';
import { toDriftEntry } from '../../drift/drift-report.js';
import { describeChange, describeWriter } from '../../drift/drift-words.js';
import { stemsFromAttempt } from '../failures/attempt.js';
import { rollbackOptions } from '../failures/rollback-target.js';
import { describeInput } from '../history/steps.js';
import { findingsOfEdits } from '../observation/hand-edits.js';
import { type AnyObservation, hasRecords } from '../observation/observation.js';
import { leadsToPods, type RecordedRoute, type Route, type RoutePart, workloadsBehind } from './routes.js';
import type { SuspectService } from './suspect-services.js';

export type RouteOrigin = Pick<Conclusion, 'cause' | 'evidence' | 'remedies' | 'advice' | 'explains' | 'rulesOut'>;

/** The hand edit or the revision that cut a Service off from its pods, and the way back. */
export function routeOrigin(suspect: SuspectService, seen: AnyObservation, unserved: ReadonlySet<string>): RouteOrigin {
  const part = { port: suspect.deadPorts[0]?.id };
  const edited = suspect.fault === 'old-pods' ? undefined : handEdit(suspect, part, seen);
  if (edited) return edited;
  if (!hasRecords(seen)) {
    return {
      cause: `Kedge sees no live edit that disconnected ${suspect.name} from its pods, and the cluster keeps no earlier sync to compare with.`,
      evidence: describeLastSyncs(applicationOf(seen.release) ?? {}),
      advice: `Give the Service and its pods the same ${part.port ? 'port' : 'labels'}, in Git.`,
    };
  }

  const isBroken = (parsed: ParsedRevision): string | undefined => {
    const route = suspect.recorded.find((each) => each.parsed === parsed);
    if (!route) return `does not have ${suspect.name}`;
    return leadsToPods(route, part) ? undefined : `also leaves ${suspect.name} without pods`;
  };
  const back = rollbackOptions(seen, { isBroken, unserved });
  const { cause, restore, isNewest } = traceRevision(suspect, part, seen);
  const remedies = isNewest ? [...back.remedies, ...restore] : [...restore, ...back.remedies];
  const fix =
    suspect.fault === 'old-pods'
      ? 'The Service works again as soon as one pod of the new template is ready.'
      : `Make the chart give the Service and its pods the same ${part.port ? 'port' : 'labels'}, and deploy again.`;
  const broken = suspect.recorded.filter((route) => !leadsToPods(route, part));
  return {
    cause,
    evidence: [],
    remedies,
    advice: [fix, ...back.caveats].join(' '),
    rulesOut: broken.map(({ parsed }) => ({ runbook: 'rollback', inputs: { to: parsed.revision.number } })),
  };
}

function handEdit(
  { object, meant, recorded, deployed }: SuspectService,
  part: RoutePart,
  seen: AnyObservation,
): RouteOrigin | undefined {
  const baseline = hasRecords(seen)
    ? recorded.find(({ parsed }) => parsed.revision.number === seen.baseline?.number)
    : deployed[0];
  if (!baseline || !leadsToPods(baseline, part)) return undefined;
  const edits = seen.drift
    .filter(({ object: { ref }, path }) => {
      const isService = identityOf(ref) === identityOf(object.ref);
      return path && (isService || meant.includes(identityOf(ref))) && bearsOn(part, path, isService);
    })
    .filter((drift) => !stemsFromAttempt(drift, seen));
  const entries = edits.map((drift) => toDriftEntry(drift, seen));
  const [first] = entries;
  if (!first) return undefined;
  // One fix must take back all of the edit, or the Service stays cut off.
  const whole = entries.length > 1 ? /^spec\.(selector|ports)/.exec(first.path!)?.[0] : undefined;
  const remedies = driftRemedies({ ...first, path: whole ?? first.path }, seen.deployer, seen.release.newest.status);
  return {
    cause: `${first.object} was changed outside ${first.controller?.tool ?? 'Helm'}. ${describeWriter(first)}`,
    evidence: entries.map((entry) => `${entry.object} ${entry.path} ${describeChange(entry)}.`),
    remedies: remedies.filter(putsBack),
    explains: findingsOfEdits(edits, seen),
  };
}

function bearsOn({ port }: RoutePart, path: Path, isService: boolean): boolean {
  const text = formatPath(path);
  if (isService) return text.startsWith('spec.selector') || (port !== undefined && text.startsWith('spec.ports'));
  return port === undefined ? text.startsWith('spec.template.metadata.labels') : path.includes('ports');
}

function traceRevision(
  suspect: SuspectService,
  part: RoutePart,
  seen: AnyObservation,
): { cause: string; restore: Remedy[]; isNewest: boolean } {
  const { recorded, live, meant, name } = suspect;
  // Revisions that agree in themselves can still leave the live objects apart, where one was only partly applied.
  const fitsLive = (route: RecordedRoute): boolean => leadsToPods({ ...live, service: route.service }, part);
  const isConsistent = leadsToPods(recorded.at(-1) ?? live, part);
  const selectorOf = (route: Route): string => JSON.stringify(dig(route.service, 'spec', 'selector'));
  const wasGood = (route: RecordedRoute): boolean =>
    !isConsistent
      ? leadsToPods(route, part)
      : suspect.fault === 'old-pods'
        ? selectorOf(route) !== selectorOf(live)
        : fitsLive(route);
  const index = recorded.findLastIndex(wasGood);
  const [good, bad] = [recorded[index], recorded[index + 1]];
  if (!good || !bad) {
    const cause = isConsistent
      ? `The live objects differ from revision ${seen.release.newest.number}, in which ${name} and its pods agree.`
      : `Every stored revision that has ${name} has this problem, from revision ${recorded[0]!.parsed.revision.number} on.`;
    return { cause, restore: [], isNewest: true };
  }

  const [before, after] = [good.parsed.revision, bad.parsed.revision];
  const changes = (
    old: JsonObject | undefined,
    fresh: JsonObject | undefined,
    isService: boolean,
  ): { body: JsonObject; path: Path }[] =>
    diffFields(old, fresh)
      .filter(({ path }) => bearsOn(part, path, isService))
      .map(({ path }) => ({ body: (fresh ?? old)!, path }));
  const ofService = changes(good.service, bad.service, true);
  const [field] = [
    ...ofService,
    ...[...workloadsBehind(good), ...meant].flatMap((key) =>
      changes(good.workloads.get(key), bad.workloads.get(key), false),
    ),
  ];
  const what = part.port === undefined ? ['selector', 'labels'] : ['target port', 'ports'];
  const changed = ofService.length > 0 ? `the Service's ${what[0]}` : `the pods' ${what[1]}`;
  const when =
    after.number === before.number + 1
      ? `revision ${after.number}`
      : `a revision from ${before.number + 1} to ${after.number}`;
  const unfinished = isConsistent ? ', and the pods have not been updated' : '';
  const input = field ? `: ${describeInput(good.parsed, bad.parsed, refOf(field.body), field.path)}` : '';
  const canRestore =
    ofService.length > 0 &&
    !isConsistent &&
    fitsLive(good) &&
    seen.release.newest.status === 'deployed' &&
    !ownsRecord(seen.deployer);
  const inputs = { object: name, field: part.port === undefined ? 'spec.selector' : 'spec.ports', from: before.number };
  return {
    cause: `${capitalise(when)} changed ${changed}${unfinished}${input}.`,
    restore: canRestore ? [{ runbook: 'restore-field', inputs, label: `Restore the ${what[0]}` }] : [],
    isNewest: after.number === seen.release.newest.number,
  };
}
