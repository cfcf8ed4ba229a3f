import { groupBy } from '../../../base/collections.js';
import { attempt, describeError, KedgeError } from '../../../base/errors.js';
import { formatTime, listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { type JsonObject, textAt } from '../../../model/manifest/json.js';
import { ofKind } from '../../../model/manifest/kind-names.js';
import { formatLink, isSameLink, type Link, linkTo } from '../../../model/manifest/link.js';
import { groupOf, parseObject } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { MASK, Masker, type Reader } from '../../../model/masking/masker.js';
import { admits, isExact, parseChartLabel } from '../../../model/release/versions.js';
import { meets, type ObjectExpectation, objectExpectations } from '../../../platform/config/expectations.js';
import { allowsNamespace } from '../../../platform/kube/access.js';
import { resolveObject } from '../../../platform/kube/resolve-object.js';
import { objectsOf } from '../../../sources/flux/deliveries.js';
import { type Child, readChildren } from '../../../sources/operator/children.js';
import { versionFieldOf } from '../../../sources/pinning/version-field.js';
import { perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import { observeFlux } from '../observation/flux.js';
import type { ReleaseSummary, ScopeSummary } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { UNEXPECTED_VERSION, unexpectedVersionCodes } from '../versions/expected-versions.js';
import { fixField } from '../versions/pin-remedies.js';

const CHARTS_LISTED = 5;

interface ExpectedObject {
  expectation: ObjectExpectation;
  /** The release that the object drives or belongs to. */
  observation: ReleaseSummary | undefined;
  /** The object, or else why there is none. */
  live: JsonObject | string;
  children: Child[] | KedgeError;
}

export const unexpectedObject = perScope({
  codes: unexpectedVersionCodes,
  async observe(observer) {
    const { config, clusterName } = observer.scope;
    const objects = objectExpectations(config, clusterName).map(async (expectation) => {
      const seen = await attempt(readExpected(expectation, observer));
      return seen instanceof KedgeError ? unchecked(expectation, seen) : seen;
    });
    return (await Promise.all(objects)).filter((seen) => seen !== undefined);
  },
  diagnose: ({ clusterName, reader }, objects) =>
    objects.flatMap((seen): (PlacedConclusion | KedgeError)[] => {
      if (seen instanceof KedgeError) return [seen];
      const { expectation, observation } = seen;
      const verdict = judge(seen, clusterName, reader);
      if (!verdict || verdict instanceof KedgeError) return verdict ? [unchecked(expectation, verdict)] : [];
      const subject = `${expectation.object} ${formatPath(expectation.field)}`;
      return [
        { ...verdict, code: UNEXPECTED_VERSION, subject, about: observation ?? { namespace: expectation.namespace } },
      ];
    }),
});

function unchecked({ namespace, object }: ObjectExpectation, problem: KedgeError): KedgeError {
  return new KedgeError(problem.code, `The version of ${namespace}/${object}: ${problem.message}`, problem);
}

/** Undefined when the expectation is out of scope. */
async function readExpected(
  expectation: ObjectExpectation,
  observer: Observer<ScopeSummary>,
): Promise<ExpectedObject | undefined> {
  const {
    cluster,
    scope: { single, namespace: covered },
  } = observer;
  const { namespace, object } = expectation;
  const observation = await releaseAround(expectation, observer);
  const isCovered = !single && (covered ?? namespace) === namespace && allowsNamespace(cluster.access, namespace);
  if (!observation && !isCovered) return undefined;

  const absent = (why: string): ExpectedObject => ({ expectation, observation, live: why, children: [] });
  const ref = await attempt(resolveObject(cluster, namespace, object));
  if (ref instanceof KedgeError) {
    if (ref.code === 'not-found') return absent(ref.message);
    throw ref;
  }
  const live = await cluster.get(ref);
  if (!live) return absent(`Namespace ${ref.namespace ?? namespace} has no such object.`);
  const mayHaveChildren = groupOf(ref.apiVersion).includes('.');
  const children = mayHaveChildren ? await attempt(readChildren(cluster, live, ref.namespace ?? namespace)) : [];
  return { expectation, observation, live, children };
}

async function releaseAround(
  expectation: ObjectExpectation,
  observer: Observer<ScopeSummary>,
): Promise<ReleaseSummary | undefined> {
  const { kind, group, name, namespace = expectation.namespace } = parseObject(expectation.object);
  const isMeant = (link: Link): boolean =>
    link.name === name &&
    ofKind(kind, [link], (each) => each).length > 0 &&
    isSameLink(link, { ...link, group: group ?? link.group, namespace: link.namespace && namespace });
  const flux = await observeFlux(observer);
  const drives = (seen: ReleaseSummary): boolean => {
    const own = flux.of.get(seen)?.deliveries[0];
    return seen.deployer.kind === 'operator'
      ? isMeant(seen.deployer.owner)
      : !!own && objectsOf(own).map(linkTo).some(isMeant);
  };
  const holds = ({ objects }: ReleaseSummary): boolean =>
    objects.some(({ ref }) => isMeant({ ...ref, group: groupOf(ref.apiVersion), namespace: ref.namespace ?? '' }));
  const { observations } = observer.scope;
  return observations.find(drives) ?? observations.find(holds);
}

function judge(
  { expectation, observation, live, children }: ExpectedObject,
  cluster: string,
  reader: Reader,
): Omit<Conclusion, 'code' | 'subject'> | KedgeError | undefined {
  const { object, field: path } = expectation;
  const field = formatPath(path);
  const masker = observation?.masker ?? new Masker(reader);
  const kind = typeof live === 'string' ? parseObject(object).kind : linkTo(live).kind;
  const isSecret = masker.hides(kind, path, expectation.equals, live);
  const equals = isSecret ? MASK : expectation.equals;
  const expected = `Kedge's config expects ${field} to be ${equals}.`;
  if (typeof live === 'string') {
    return {
      severity: 'warning',
      summary: `${object} is expected at ${equals}, but does not exist.`,
      cause: live,
      evidence: [expected],
      advice: 'Create it, or correct the expect entry.',
    };
  }

  const name = formatLink({ ...linkTo(live), namespace: '' });
  const value = getField(live, path);
  const shown = formatValue(masker.field(live, path));
  if (!meets(expectation.equals, value)) {
    const writer = fieldOwnersOf(live, path)[0]?.entry;
    const when = writer?.time ? `, which last wrote the object at ${formatTime(writer.time)}` : '';
    return {
      severity: value === undefined ? 'warning' : 'critical',
      state: `${shown}, not ${equals}`,
      summary: `${name} ${value === undefined ? 'names no version' : `asks for ${shown}`}, but ${equals} is expected.`,
      cause:
        value === undefined
          ? `It has no ${field}. Either it was left out, or the expect entry misspells it.`
          : `Its ${field} is ${shown}${writer ? `, set by ${writer.manager}${when}` : ''}.`,
      evidence: [expected, ...describeChildren(children)],
      ...(isSecret || (value === undefined && field !== formatPath(versionFieldOf(live) ?? []))
        ? { advice: 'Correct the object or the expect entry.' }
        : fixField(cluster, live, path, equals)),
    };
  }

  if (field !== formatPath(versionFieldOf(live) ?? []) || !isExact(String(value))) return undefined;
  if (children instanceof KedgeError) return children;
  const lagging = children.filter((child) => isAtAnotherVersion(child, live, String(value)));
  if (lagging.length === 0) return undefined;
  return {
    severity: 'warning',
    summary: `${name} asks for the expected ${shown}, but some of its objects are still at another version.`,
    cause: 'Its controller has not rendered them at that version: it may still be working, or be blocked or stopped.',
    evidence: [expected, ...describeChildren(lagging)],
    advice: `If this lasts, read the status of ${name} and its controller's log.`,
  };
}

/** Subcharts have versions of their own, so only the labels of the chart that the resource stands for count. */
function isAtAnotherVersion({ chart: label }: Child, owner: JsonObject, version: string): boolean {
  const named = textAt(owner, 'spec', 'chart', 'spec', 'chart') ?? textAt(owner, 'spec', 'chart', 'name');
  const parsed = parseChartLabel(label);
  return parsed?.chart === (named ?? linkTo(owner).kind.toLowerCase()) && !admits(version, parsed.version);
}

function describeChildren(children: Child[] | KedgeError): string[] {
  if (children instanceof KedgeError)
    return [`Kedge could not read the objects that it owns. ${describeError(children)}`];
  return [...groupBy(children, ({ chart }) => chart)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, CHARTS_LISTED)
    .map(([chart, group]) => {
      const names = group.map(({ name }) => name);
      return `${listOf(names, 3)} ${names.length === 1 ? 'has' : 'have'} the label helm.sh/chart: ${chart}.`;
    });
}
