import { unique } from '../../../base/collections.js';
import { commandLine, listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { dig, type JsonObject, objectAt, same } from '../../../model/manifest/json.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { isRestartedOnChange } from '../../health/config-use.js';
import { isWorkload, podTemplateOf, timeAt } from '../../health/workload.js';
import { type Damage, MENDED_BY_HAND } from './damage.js';
import { scalarsOf } from './manifest-changes.js';
import { drawOf, isGiven } from './random-values.js';
import { type PartKind, secretPartsOf, type SecretPart } from './secret-parts.js';
import { storesOf } from './stores.js';
import { counterpart, isRecent, liveBody, type Upgrade } from './upgrade.js';
import { usersOf } from './uses.js';

/** The worst first. */
const IMPACTS: Record<PartKind, string> = {
  password: 'whatever stored the old password keeps it, so clients that restart are locked out',
  key: 'what was encrypted or signed with the old key can no longer be read or verified',
  authority: 'whoever trusts the old CA rejects the new certificates',
  token: 'whatever still holds the old value no longer matches',
};

/** The objects in which the upgrade drew a credential anew, where that hurts and is still so. */
export function findRegeneratedSecrets(upgrade: Upgrade): Damage[] {
  if (!isRecent(upgrade)) return [];
  return upgrade.before.objects.flatMap((object) => {
    const next = counterpart(upgrade, upgrade.objects, object.ref);
    if (!next || next.body === object.body) return [];
    const [olds, news] = [secretPartsOf(object.body), secretPartsOf(next.body)];
    const drawn = olds.flatMap((old) => {
      const fresh = news.find((each) => isSamePart(each, old) && !olds.some(({ value }) => value === each.value));
      if (!fresh || news.some(({ value }) => value === old.value) || !hurts(fresh, next, upgrade)) return [];
      const draw = isPutRight(old, object, upgrade) ? undefined : drawOf(next, old, fresh, upgrade);
      return draw ? [{ old, draw }] : [];
    });
    const [parts, isSure] = [drawn.map(({ old }) => old), drawn.some(({ draw }) => draw === 'sure')];
    return parts.length > 0 ? [describeRegenerated(object, parts, isSure, upgrade)] : [];
  });
}

function isSamePart(a: SecretPart, b: SecretPart): boolean {
  return a.key === b.key && a.setting === b.setting;
}

function valueIn(body: JsonObject | undefined, part: SecretPart): string | undefined {
  return body && secretPartsOf(body).find((each) => isSamePart(each, part))?.value;
}

/** A later revision has an old value again, has one that somebody chose, or does without it. */
function isPutRight(part: SecretPart, { ref }: ManifestObject, upgrade: Upgrade): boolean {
  const valueOf = ({ objects }: ParsedRevision): string | undefined =>
    valueIn(counterpart(upgrade, objects, ref)?.body, part);
  const old = upgrade.earlier.map(valueOf);
  return upgrade.since.slice(1).some((later) => {
    const value = valueOf(later);
    return value === undefined || old.includes(value) || isGiven(value, later.revision);
  });
}

/** No harm is done where everything that holds the value gets the new one in the same upgrade, and keeps nothing. */
function hurts(part: SecretPart, holder: ManifestObject, upgrade: Upgrade): boolean {
  if (part.kind === 'authority' && isBundled(part.value, upgrade.objects)) return false;
  const users = readersOf(holder, part.key, upgrade);
  return users.length === 0 || outlivesPods(part, users) || !users.every((each) => restarts(each, holder, upgrade));
}

function readersOf(holder: ManifestObject, key: string, { objects, seen }: Upgrade): ManifestObject[] {
  return isWorkload(holder.ref) ? [holder] : usersOf(holder.ref, objects, seen.release.namespace, key);
}

/** As when a webhook's configuration gets the CA that signs its new certificate. */
function isBundled(authority: string, objects: readonly ManifestObject[]): boolean {
  const holdsIt = (text: string): boolean => Buffer.from(text, 'base64').toString().includes(authority);
  return objects.some(
    ({ body, document }) =>
      document.text.includes('caBundle') &&
      scalarsOf(body, '').some(({ text, label }) => label === 'caBundle' && holdsIt(text)),
  );
}

/** A restart for another reason, such as a new tag, does not show that these pods are the value's only holders. */
function restarts({ ref, body }: ManifestObject, holder: ManifestObject, upgrade: Upgrade): boolean {
  const marks = (each: JsonObject = {}): JsonObject => objectAt(podTemplateOf(each), 'metadata', 'annotations');
  const restartedAt = timeAt(marks(liveBody(upgrade, ref)), 'kubectl.kubernetes.io/restartedAt');
  const kind = holder.ref.kind === 'Secret' ? 'Secret' : 'ConfigMap';
  return (
    body === holder.body ||
    !same(marks(counterpart(upgrade, upgrade.before.objects, ref)?.body), marks(body)) ||
    isRestartedOnChange(body, { kind, name: holder.ref.name }, holder.body) ||
    // The stamp is cut to the second.
    restartedAt + 1000 > upgrade.at
  );
}

/** Whether a database, stored data or the other members of a cluster keep the old value through a restart. */
function outlivesPods({ key, setting, kind }: SecretPart, users: readonly ManifestObject[]): boolean {
  if (kind === 'password') return /admin|root|db|sql|postgres|database/i.test(`${key} ${setting}`) || keepsData(users);
  const isForSessions = /cookie|session|csrf/i.test(setting || key);
  return kind === 'key' && (!isForSessions || users.some(({ ref }) => ref.kind === 'StatefulSet'));
}

function keepsData(workloads: readonly ManifestObject[]): boolean {
  return storesOf(workloads).some(({ claim }) => claim);
}

function describeRegenerated(holder: ManifestObject, parts: SecretPart[], isSure: boolean, upgrade: Upgrade): Damage {
  const { seen, step, earlier } = upgrade;
  const { namespace: home, name: release } = seen.release;
  const name = formatObject(holder.ref, home);
  const keys = unique(parts.map(({ key }) => key));
  const kind = (Object.keys(IMPACTS) as PartKind[]).find((each) => parts.some((part) => part.kind === each))!;
  const users = unique(keys.flatMap((key) => readersOf(holder, key, upgrade)));
  const userNames = users.map(({ ref }) => formatObject(ref, home));
  const origin = originOf(parts[0]!, holder, upgrade);
  const from = origin.revision.number;
  const live = liveBody(upgrade, holder.ref);
  const isOld = (part: SecretPart): boolean =>
    earlier.some((each) => valueIn(counterpart(upgrade, each.objects, holder.ref)?.body, part) === valueIn(live, part));
  const isLasting = users.length === 0 || parts.some((part) => outlivesPods(part, users));
  const fieldOf = (key: string): string =>
    formatPath([dig(holder.body, 'stringData', key) ? 'stringData' : 'data', key]);
  const read = commandLine(['helm', 'get', 'manifest', release, '-n', home, '--revision', from]);
  const lasting =
    'Supply that value from now on, or have the chart use lookup or an existing Secret. Otherwise every upgrade generates a new one.';
  return {
    code: 'secret-regenerated',
    severity: isSure && kind !== 'token' && kind !== 'authority' && keepsData(users) ? 'critical' : 'warning',
    subject: name,
    deed: ['gave', isSure ? 'gives' : 'may give', `${listOf(keys, 4)} in ${name} a new random value`],
    impact: IMPACTS[kind],
    object: holder,
    path: ['data', keys[0]!],
    isSideEffect: true,
    cause: isSure
      ? `No supplied value sets it, so ${holder.template ?? 'the chart'} generates a random one each time it is rendered.`
      : `The new manifest has another value, and none is supplied. ${holder.template ?? 'Its template'} is not stored in the record, so Kedge cannot see whether it reads the old value back with lookup. Render with --dry-run=server to be sure.`,
    lastGood: from,
    evidence: [
      origin === upgrade.before
        ? `Revision ${from} has the old value.`
        : `Earlier upgrades also generated new values. The oldest value that can still be read is in revision ${from}.`,
      ...(users.length > 0 && !isWorkload(holder.ref)
        ? [`It is used by ${listOf(userNames)}. A pod takes the new value when it next starts.`]
        : []),
    ],
    advice: step
      ? `The old value is in the output of ${read}. ${lasting} Once it is back, restart the pods that started since.${isLasting ? '' : ' If nothing outside the release has the old value, it is enough to restart all that use it.'}`
      : `Before you deploy, read the current value from the live ${name}. ${lasting}`,
    repairs:
      keys.length > 1 || kind === 'authority' || isWorkload(holder.ref) || parts.some(({ setting }) => setting)
        ? []
        : [
            {
              runbook: 'restore-field',
              inputs: { object: name, field: fieldOf(keys[0]!), from },
              label: 'Put the old value back',
            },
          ],
    mended: step && live && parts.every(isOld) ? MENDED_BY_HAND : undefined,
    rulesOut: [
      ...keys.map((key) => ({ runbook: 'reapply', inputs: { object: name, field: formatPath(['data', key]) } })),
      ...(isLasting ? userNames : []).map((object) => ({ runbook: 'restart', inputs: { object } })),
    ],
    explains: [name, ...userNames].flatMap((subject) =>
      ['workload-failing', 'config-not-loaded'].map((code) => ({ code, subject })),
    ),
  };
}

/** The last revision with the value that the others were drawn over. A database keeps the first that it was given. */
function originOf(part: SecretPart, { ref }: ManifestObject, upgrade: Upgrade): ParsedRevision {
  if (!upgrade.step) return upgrade.before;
  const valueOf = ({ objects }: ParsedRevision): string | undefined =>
    valueIn(counterpart(upgrade, objects, ref)?.body, part);
  let origin = upgrade.before;
  for (const each of upgrade.earlier.toReversed().slice(1)) {
    const [value, later] = [valueOf(each), valueOf(origin)!];
    if (value === undefined || value === later || isGiven(later, origin.revision)) break;
    if (upgrade.earlier.some((other) => other.revision.number < origin.revision.number && valueOf(other) === later))
      break;
    origin = each;
  }
  return origin;
}
