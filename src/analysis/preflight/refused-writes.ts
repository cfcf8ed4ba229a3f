import { unique } from '../../base/collections.js';
import { listOf, truncate } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { child, listAt, textAt } from '../../model/manifest/json.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { formatValue } from '../../model/manifest/show.js';
import { compareObject, isHarmless } from '../../model/schema/compare.js';
import type { ApiError } from '../../platform/kube/api-client.js';
import { errorsOfType, parseHelmErrors } from '../../sources/helm/helm-error.js';
import { ONE_WAY } from '../drift/upgrade-effect.js';
import { replacementAdvice } from '../explain/failures/replacement-advice.js';
import type { Deploy, DeployedObject } from './deploy.js';
import type { DryRun } from './dry-run.js';

const LISTED = 6;
const ONLY_GROWS = /can not be less than/;

/** What the server refuses with or without force. */
export function findRefusedWrites(dryRun: DryRun, deploy: Deploy): Conclusion[] {
  const { target, unforced, installsClientSide } = dryRun;
  if (dryRun.untested) return foreseeImmutable(target, deploy);
  const rejection = dryRun.rejection && (unforced ?? dryRun).rejection;
  if (!rejection) return [];
  const complaints = describeRejection(rejection, target, deploy);
  const fields = immutableFields(rejection);
  if (fields.length > 0) {
    const paths = changedPaths(target).filter((path) => fields.some((field) => isWithin(path, field)));
    const cause = 'The server refused a dry run of the change.';
    return [describeImmutable(target, deploy, paths, fields, cause, complaints)];
  }
  const method =
    deploy.serverSide && !deploy.force ? 'the server-side apply that Helm 4 sends' : 'the write that Helm sends';
  return [
    {
      code: 'object-rejected',
      severity: installsClientSide ? 'warning' : 'critical',
      subject: target.name,
      summary: installsClientSide
        ? `The install fails on ${target.name} with Helm 4, though not with Helm 3.`
        : `The deploy fails on ${target.name}: the server rejects it.`,
      cause: `The server refused a dry run of ${method}. Helm may change other objects before it fails.`,
      evidence: complaints,
      advice: `Correct ${target.recorded.template ?? 'the chart'} or its values.`,
    },
  ];
}

/** The server's complaints, masked, and without the values that it quotes: one can be a whole pod template. */
export function describeRejection(
  { details, message }: ApiError,
  target: DeployedObject,
  { masker }: Deploy,
): string[] {
  const causes = listAt(details, 'details', 'causes').flatMap((cause) => {
    const [field, text] = [textAt(cause, 'field'), textAt(cause, 'message')];
    return field && text ? [`${field}: ${withoutValue(text)}`] : [];
  });
  // A refusal that has no causes can quote a Secret's short values, which no masker tracks.
  const whole = target.ref.kind === 'Secret' ? message.replace(/\bgot .*|&value\..*|"\{.*/s, '…') : message;
  return (causes.length > 0 ? causes : [whole])
    .slice(0, LISTED)
    .map((line) => `The server says: ${truncate(masker.text(line).split('\n')[0]!, 300)}`);
}

function withoutValue(complaint: string): string {
  const quoted = /^(Invalid value|Unsupported value|Duplicate value|Not found): (.*)$/s.exec(complaint);
  if (!quoted) return complaint;
  const [, type, rest] = quoted as unknown as [string, string, string];
  const value = /^"(?:[^"\\]|\\.)*"|^[^{["]*?(?=: |$)|^.*[}\]](?=: |$)/s.exec(rest)?.[0] ?? rest;
  return type + rest.slice(value.length);
}

function immutableFields({ message, details }: ApiError): string[] {
  const shrunk = listAt(details, 'details', 'causes').flatMap((cause) =>
    ONLY_GROWS.test(textAt(cause, 'message') ?? '') ? [textAt(cause, 'field') ?? 'spec'] : [],
  );
  const named = errorsOfType(parseHelmErrors(message), 'immutable-field').flatMap(({ fields }) => fields);
  return unique([...named, ...shrunk]);
}

/** The server names `spec.clusterIPs[0]` for `spec.clusterIP`, and often only `spec`. */
function isWithin(path: Path, field: string): boolean {
  return formatPath(path).startsWith(field.replace(/s?\[.*/, ''));
}

/** Where the write asks for something other than what is live. */
function changedPaths({ sent, live, shape, earlier }: DeployedObject): Path[] {
  if (!live) return [];
  const before = earlier && withStoredData(earlier.recorded.body);
  return compareObject(withStoredData(sent), live, shape)
    .filter((difference) => !isHarmless(difference) && difference.path[0] !== 'metadata')
    .filter(({ kind, path }) => kind !== 'added' || getField(before, path) !== undefined)
    .map(({ path }) => path);
}

function isKnownImmutable({ ref, shape, live }: DeployedObject, path: Path): boolean {
  const field = formatPath(path);
  // A claim can grow.
  if (!shape.builtIn || field.startsWith('spec.resources')) return false;
  return child(live, 'immutable') === true || (ONE_WAY[ref.kind]?.test(field) ?? false);
}

function foreseeImmutable(target: DeployedObject, deploy: Deploy): Conclusion[] {
  // The server keeps a cluster IP that an update leaves out.
  const paths = changedPaths(target).filter(
    (path) => isKnownImmutable(target, path) && (target.ref.kind !== 'Service' || getField(target.sent, path)),
  );
  const cause = 'Kubernetes does not let it change in place. No dry run could confirm this.';
  return paths.length > 0 ? [describeImmutable(target, deploy, paths, [], cause, [])] : [];
}

function describeImmutable(
  target: DeployedObject,
  { masker, source }: Deploy,
  changed: Path[],
  named: string[],
  cause: string,
  complaints: string[],
): Conclusion {
  const { name, ref, live } = target;
  // A StatefulSet's refusal names the whole spec, most of which may change.
  const known = changed.filter((path) => isKnownImmutable(target, path));
  const paths = known.length > 0 ? known : changed;
  const sent = withStoredData(target.sent);
  const changes = paths.slice(0, LISTED).map((path) => {
    const [before, after] = masker.pair(ref.kind, path, getField(live, path), getField(sent, path), live);
    return `${formatPath(path)} is ${formatValue(before)} live, and ${formatValue(after)} in ${source}.`;
  });
  const fields = named.length === 0 || (named.includes('spec') && known.length > 0) ? paths.map(formatPath) : named;
  return {
    code: 'immutable-field',
    severity: 'critical',
    subject: name,
    summary: `The deploy fails on ${name}, and changes other objects all the same: ${listOf(fields, 2)} cannot change.`,
    cause,
    evidence: [...changes, ...complaints],
    advice: `Keep the live value in the chart; force does not get past this. ${replacementAdvice(ref.kind)}`,
  };
}
