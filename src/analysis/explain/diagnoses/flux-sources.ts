import { KedgeError } from '../../../base/errors.js';
import { commandLine } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink, linkTo } from '../../../model/manifest/link.js';
import { Masker } from '../../../model/masking/masker.js';
import { isIntended } from '../../../platform/config/expectations.js';
import { isBootstrap } from '../../../sources/flux/deliveries.js';
import { isOfKind, kustomizations } from '../../../sources/flux/links.js';
import {
  describeRef,
  hasRef,
  isPin,
  judgeSource,
  type Ref,
  refsOf,
  serves,
  tagOf,
} from '../../../sources/flux/source-ref.js';
import { type Artifact, artifactOf, failureOf, isBehind, isSuspended } from '../../../sources/flux/status.js';
import { describeLastingChange } from '../../../sources/pinning/declared-in.js';
import { describeDowngrade, type Pin, pinInPlace } from '../../../sources/pinning/pin.js';
import { perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import { observeFlux } from '../observation/flux.js';
import type { ScopeSummary } from '../observation/observation.js';
import { describeReach, distinctDeliveries, type Reached } from '../versions/flux-reach.js';
import { pinSourceRemedies } from '../versions/pin-remedies.js';

/** What is wrong with a source, and the pins that would end it, the best first. */
interface Fault extends Pick<Conclusion, 'code' | 'severity' | 'state' | 'summary' | 'cause'> {
  pins: (Pin | undefined)[];
  /** For when no pin would change anything. */
  otherwise: string;
}

export const fluxSources = perScope({
  codes: {
    'source-mismatch': 'A Flux source serves something other than its pin, or a stronger field overrides the pin.',
    'source-unpinned': 'A Flux source follows a branch, a range or a floating tag.',
  },
  observe: observeFlux,
  diagnose: (scope, flux) => [
    ...flux.problems,
    // A HelmRelease that lacks its source says so itself.
    ...flux.releases.flatMap(({ problems, deliveries: [own] }) =>
      problems.filter(({ code }) => code !== 'not-found' || own.source || !failureOf(own.applier)),
    ),
    ...distinctDeliveries(flux, ({ source }) => (source && hasRef(source) ? source : undefined)).flatMap(
      (reached) => diagnoseSource(reached, scope) ?? [],
    ),
  ],
});

function diagnoseSource(reached: Reached, scope: ScopeSummary): PlacedConclusion | KedgeError | undefined {
  const { object: source, own, about } = reached;
  const name = formatLink(linkTo(source));
  const verdict = judgeSource(source, own?.baseline?.chart.version);
  const failure = failureOf(source);
  let fault: Fault | undefined;
  switch (verdict.state) {
    case 'pinned':
      return undefined;
    case 'unfetched':
      if (failure && failureOf(reached.delivery.applier) && reached.direct.length > 0) return undefined;
      return new KedgeError(
        'not-found',
        `${name} has no artifact, so Kedge cannot check that Flux serves the pinned version.`,
        {
          hint: failure && `Flux reports: ${new Masker(scope.reader).text(failure)}`,
        },
      );
    case 'moving':
      fault = moving(reached, verdict.ref, scope);
      break;
    case 'astray':
      fault = astray(source, verdict.ref, verdict.artifact);
      break;
    case 'overridden':
      fault = overridden(source, verdict.pin, verdict.by);
  }
  if (!fault) return undefined;

  const { pins, otherwise, ...conclusion } = fault;
  const offer = (pin: Pin | undefined): Remedy[] => pinSourceRemedies(scope.clusterName, source, pin);
  const best = pins.find((pin) => offer(pin).length > 0);
  const refs = refsOf(source);
  return {
    ...conclusion,
    about,
    subject: name,
    evidence: [
      refs[0].implied ? 'It has no spec.ref.' : `Its spec.ref has ${refs.map(describeField).join(', ')}.`,
      `Its artifact is ${artifactOf(source)?.revision ?? 'not there yet'}.`,
      ...(failure ? [`It is not ready: ${failure}`] : []),
      ...describeReach(reached),
    ],
    remedies: pins.flatMap(offer),
    advice: best
      ? [describeDowngrade(source, best), describeLastingChange(source, `spec.ref: {${describeField(best)}}`)]
          .filter(Boolean)
          .join(' ')
      : otherwise,
  };
}

function describeField({ key, value }: Ref): string {
  return `${key}: ${JSON.stringify(value)}`;
}

function toPin(ref: Ref): Pin | undefined {
  if (ref.key === 'commit' || ref.key === 'digest') return { key: ref.key, value: ref.value };
  const tag = tagOf(ref);
  return tag === undefined ? undefined : { key: 'tag', value: tag };
}

function moving(
  { object: source, delivery, direct, indirect }: Reached,
  ref: Ref,
  scope: ScopeSummary,
): Fault | undefined {
  if (isIntended(scope.config, scope.clusterName, source, ['spec', 'ref', ref.key])) return undefined;
  // Following a branch is how GitOps works: only a chart's own source is expected to stand still.
  const holdsNoChart = isOfKind(delivery.applier, kustomizations);
  if (holdsNoChart && [...direct, ...indirect].some(({ deliveries }) => isBootstrap(source, deliveries)))
    return undefined;
  return {
    code: 'source-unpinned',
    severity: holdsNoChart ? 'info' : 'warning',
    state: describeRef(ref),
    summary: `${formatLink(linkTo(source))} follows ${describeRef(ref)}, so what Flux deploys from it can change at any time.`,
    cause: ref.implied
      ? `It has no spec.ref, so Flux uses ${describeRef(ref)}.`
      : `Its spec.ref.${ref.key} selects whatever was ${ref.key === 'semver' ? 'tagged highest in that range' : 'pushed there last'}.`,
    pins: [pinInPlace(source, ref)],
    otherwise: 'Run pin-source on it with the tag of a release.',
  };
}

function astray(source: JsonObject, ref: Ref, artifact: Artifact): Fault {
  const link = linkTo(source);
  const flux = (verb: string): string =>
    commandLine([
      'flux',
      verb,
      'source',
      link.kind === 'GitRepository' ? 'git' : 'oci',
      link.name,
      '-n',
      link.namespace,
    ]);
  const isPending = isBehind(source) && !isSuspended(source) && !failureOf(source);
  return {
    code: 'source-mismatch',
    severity: isPending || !isPin(ref) ? 'warning' : 'critical',
    state: `${artifact.ref ?? artifact.hash}, not ${describeRef(ref)}`,
    summary: `${formatLink(link)} asks for ${describeRef(ref)}, but Flux is serving ${artifact.ref ?? `revision ${artifact.hash.slice(0, 7)}`}.`,
    cause: whyAstray(source),
    pins: [toPin(ref)],
    otherwise: isSuspended(source)
      ? `Find out who suspended it, then: ${flux('resume')}`
      : `Check that the repository has ${describeRef(ref)}, then have Flux fetch it: ${flux('reconcile')}`,
  };
}

function whyAstray(source: JsonObject): string {
  if (isSuspended(source)) return 'The source is suspended, so it keeps its last artifact.';
  if (failureOf(source)) return 'Its last fetch failed, so it keeps the artifact that it had.';
  if (isBehind(source)) return 'Flux has not acted on the latest change to its spec yet.';
  return 'The cluster does not show why. The source is not suspended, and reports no failed fetch.';
}

function overridden(source: JsonObject, pin: Ref, by: Ref): Fault {
  const name = formatLink(linkTo(source));
  const artifact = artifactOf(source);
  const holdsForNow = artifact?.ref !== undefined && serves(pin, artifact);
  const isHash = by.key === 'commit' || by.key === 'digest';
  return {
    code: 'source-mismatch',
    severity: holdsForNow || isHash ? 'warning' : 'critical',
    state: `${describeRef(by)} over ${describeRef(pin)}`,
    summary: holdsForNow
      ? `${name} serves ${describeRef(pin)} for now, but the ${describeRef(by)} in the same spec.ref can override it.`
      : `${name} looks pinned to ${describeRef(pin)}, but Flux follows ${describeRef(by)}.`,
    cause: `spec.ref.${by.key} takes precedence over spec.ref.${pin.key}${caveatOfRank(source, by)}`,
    pins: [toPin(pin), isHash ? toPin(by) : undefined],
    otherwise: 'Leave exactly one field in its spec.ref.',
  };
}

function caveatOfRank(source: JsonObject, by: Ref): string {
  // Flux's documentation ranks semver above tag, but its Git client has taken the tag first.
  const isContested = by.key === 'semver' && linkTo(source).kind === 'GitRepository';
  if (isContested) return " in Flux's documentation, though some versions take the tag.";
  if (by.key === 'commit') return '. The cluster does not show whether the tag points to that commit.';
  return '.';
}
