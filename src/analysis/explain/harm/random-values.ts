import type { ManifestObject } from '../../../model/manifest/documents.js';
import { lastKey } from '../../../model/manifest/field-path.js';
import { dig } from '../../../model/manifest/json.js';
import { isRollbackOrUndo } from '../../../sources/helm/operation.js';
import type { Revision } from '../../../sources/helm/revision.js';
import { codeOf, type TemplateCode } from './chart-templates.js';
import { scalarsOf } from './manifest-changes.js';
import { secretPartsOf, type SecretPart } from './secret-parts.js';
import { newlySupplied } from './supplied-values.js';
import { counterpart, revisionOf, type Upgrade } from './upgrade.js';

const RANDOM =
  /\b(rand(AlphaNum|Alpha|Ascii|Numeric|Bytes|Int)|uuidv4|gen(CA|PrivateKey|SelfSignedCert|SignedCert)\w*|now)\b/;

/** Whether the chart draws a new value: surely, or unless it reads the old one back in code that is not stored. */
export type Draw = 'sure' | 'likely' | undefined;

/** Whether a revision's supplied values or defaults hold the credential. */
export function isGiven(value: string, revision: Revision): boolean {
  const spellings = [value.split('\n', 2).at(-1)!, Buffer.from(value).toString('base64'), decodeUrl(value)];
  return scalarsOf([revision.values, revision.chartContent().defaults], '').some(({ text }) =>
    spellings.some((spelling) => text.includes(spelling)),
  );
}

/** Why `old` became `fresh`: undefined unless the chart drew it at random. */
export function drawOf(holder: ManifestObject, old: SecretPart, fresh: SecretPart, upgrade: Upgrade): Draw {
  const [before, after] = [upgrade.before.revision, revisionOf(upgrade)];
  if (isGiven(fresh.value, after ?? before)) return undefined;
  const code = codeOf(after ?? before, holder.template);
  const isRandom = RANDOM.test(code.text);
  if (code.isComplete && !isRandom) return undefined;
  const wasGiven = isGiven(old.value, before);
  // Beforehand, any other value in the place of a supplied one is one that the pipeline supplies.
  if (!fitsDraw(fresh.value, code) && !(wasGiven ? after : isRedrawn(old.value, fresh.value))) return undefined;
  if (after) return isDerived(fresh.value, isRandom, upgrade) ? undefined : 'sure';

  // `helm template` sees no cluster, so it draws a new value even where the real upgrade looks up the old one.
  const last = wasGiven ? undefined : lastUpgradeKept(holder, old, upgrade);
  if (last !== undefined) return last ? undefined : 'sure';
  if (/\blookup\s|"common\.secrets\./.test(code.text) || usesCommonLibrary(holder, before)) return undefined;
  return isRandom ? 'sure' : 'likely';
}

/** Whether the template has a call that gives such a value. A long one without both cases is somebody's choice. */
function fitsDraw(value: string, { text }: TemplateCode): boolean {
  const isMixed = value.length < 16 || (/[A-Z]/.test(value) && /[a-z]/.test(value));
  return [...text.matchAll(/\brand(AlphaNum|Alpha|Numeric)\s+(\d+)/g)].some(
    ([, letters, length]) =>
      Number(length) === value.length &&
      (letters === 'Numeric' ? /^\d+$/.test(value) : /^[a-z\d]+$/i.test(value) && isMixed),
  );
}

/** Two draws have one length and little else in common. A host name or a version changes only in part. */
function isRedrawn(old: string, fresh: string): boolean {
  if (old.startsWith('-----BEGIN')) return fresh.startsWith('-----BEGIN');
  return old.length === fresh.length && [...old].filter((each, at) => each === fresh[at]).length < old.length * 0.7;
}

/** Whether the credential is made from one that the upgrade supplied, as `user:password` or a digest is. */
function isDerived(value: string, isRandom: boolean, upgrade: Upgrade): boolean {
  const texts = [value, Buffer.from(value, 'base64').toString()];
  const isDigest = /^([\da-f]{40}|[\da-f]{64})$/.test(value);
  return newlySupplied(upgrade).some(
    ({ path, value: given }) =>
      /pass|secret|key|token|seed/i.test(lastKey(path)) &&
      typeof given === 'string' &&
      given.length > 3 &&
      (!isRandom || isDigest || texts.some((text) => text.includes(given))),
  );
}

/** What the last real upgrade did to the credential shows what the next will do. Undefined if there was none. */
function lastUpgradeKept({ ref }: ManifestObject, old: SecretPart, upgrade: Upgrade): boolean | undefined {
  const { revision } = upgrade.before;
  const previous = upgrade.earlier.at(-2);
  if (!previous || isRollbackOrUndo(revision) || revision.runbook) return undefined;
  const holder = counterpart(upgrade, previous.objects, ref);
  const part =
    holder && secretPartsOf(holder.body).find(({ key, setting }) => key === old.key && setting === old.setting);
  return part && !isGiven(part.value, previous.revision) ? part.value === old.value : undefined;
}

/** Bitnami's `common` library looks up what it generates. A subchart that uses it has its defaults under `common`. */
function usesCommonLibrary({ template = '' }: ManifestObject, revision: Revision): boolean {
  const subcharts = [...template.matchAll(/\/charts\/([^/]+)/g)].map(([, name]) => name!);
  return subcharts.length > 0 && dig(revision.chartContent().defaults, ...subcharts, 'common') !== undefined;
}

function decodeUrl(text: string): string {
  return new URLSearchParams(`v=${text}`).get('v') || text;
}
