import { capitalise, firstLines, formatTime, listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { fieldsOf } from '../../../model/manifest/field-diff.js';
import { formatPath, lastKey } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isObject, type JsonObject } from '../../../model/manifest/json.js';
import { formatObject, identityOf } from '../../../model/manifest/object-ref.js';
import { formatValue } from '../../../model/manifest/show.js';
import { ARGOCD_MANAGER } from '../../../model/release/tracking.js';
import { describeLastSyncs } from '../../../sources/argocd/syncs.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import { applicationOf } from '../../../sources/releases/reconcilers.js';
import { podTemplatePath } from '../../health/workload.js';
import { describeCauseIn } from '../history/steps.js';
import type { AnyObservation } from '../observation/observation.js';
import { causeOfOrigin, partsOf } from './inputs.js';
import type { Origin } from './origin.js';
import { DIRECT, type FailingWorkload, isInPodTemplate, type Suspect, storedBody, suspicionOf } from './suspects.js';

const OTHER_CHANGES = 3;
const VALUE_CHARACTERS = 120;

/** Where a failure came from: a sentence or two for the cause, and evidence. */
export function describeOrigin(origin: Origin, failing: FailingWorkload, seen: AnyObservation): [string, ...string[]] {
  const describe = (change: Suspect): string => describeSuspect(change, failing, seen);
  const others = (changes: readonly Suspect[], lead: string): string[] =>
    firstLines(
      changes.slice(1).map((change) => `${lead} ${describe(change)}.`),
      OTHER_CHANGES,
    );
  switch (origin.kind) {
    case 'edit': {
      const [edit] = origin.edits;
      const who = capitalise(edit!.drift.by ? `an edit by ${edit!.drift.by}` : 'someone');
      return [`${who} ${describe(edit!)}, outside any deploy.`, ...others(origin.edits, 'An edit also')];
    }
    case 'revision': {
      const { since, before, revision, changes } = origin;
      const isCertain = revision.revision.number === before.revision.number + 1;
      const who = `Revision ${revision.revision.number}${isCertain ? '' : ', or an earlier one that Helm no longer stores,'}`;
      const input = describeCauseIn(revision.revision, causeOfOrigin(origin));
      return [
        `${who} ${describe(changes[0]!)} (${input}).`,
        ...others(changes, `Since revision ${since.revision.number}, a deploy also`),
      ];
    }
    case 'first':
      return [describeFirst(origin.revision, failing, seen)];
    case 'no-deploy': {
      const { number, deployedAt } = origin.revision.revision;
      const since = `revision ${number} (${formatTime(deployedAt)})`;
      const proof = origin.worked ? ', which rolled out. So look for a change outside the chart' : '';
      return [`No deploy has changed the failing part since ${since}${proof}.`];
    }
    case 'old-pod': {
      const template = origin.revision
        ? `the template of revision ${origin.revision.revision.number}`
        : 'an earlier template';
      return [`That pod was made from ${template}, which has changed since.`];
    }
    case 'sync': {
      const [change] = origin.changes;
      const syncs = describeLastSyncs(applicationOf(seen.release) ?? {});
      if (!change) return ['', ...syncs];
      const writer = fieldOwnersOf(failing.live, change.path)[0]?.entry.manager;
      const who = writer === ARGOCD_MANAGER ? 'A sync' : writer ? `An edit by ${writer}` : 'A sync or an edit';
      return [`${who} ${describe(change)}.`, ...others(origin.changes, 'The same rollout also'), ...syncs];
    }
    case 'unknown':
      return [''];
  }
}

/** Such as "changed containers[name=web].image from web:1 to web:2". */
function describeSuspect(whole: Suspect, failing: FailingWorkload, { masker, release }: AnyObservation): string {
  const change = withoutItemName(whole);
  const { ref, path } = change;
  const object = formatObject(ref, release.namespace);
  if (path.length === 0) return `${change.change === 'added' ? 'added' : 'removed'} ${object}`;
  const isOwn = identityOf(ref) === identityOf(failing.ref);
  const inPod = isOwn && isInPodTemplate(change) ? path.slice(podTemplatePath(ref.kind).length) : path;
  const field = `${formatPath(inPod !== path && inPod[0] === 'spec' ? inPod.slice(1) : inPod)}${isOwn ? '' : ` of ${object}`}`;
  const values = masker.pair(ref.kind, path, change.before, change.after, isOwn ? failing.live : undefined);
  const [before, after] = values.map((value) => formatValue(value, VALUE_CHARACTERS));
  if (change.change === 'removed') return `removed ${field}`;
  if (change.change === 'added') return isObject(change.after) ? `added ${field}` : `set ${field} to ${after}`;
  const isLegible = ref.kind !== 'Secret' && ![before, after].some((text) => text!.endsWith('…'));
  return `changed ${field}${isLegible ? ` from ${before} to ${after}` : ''}`;
}

/** An item that was added with one field besides its name, as a variable is, reads best as that field. */
function withoutItemName(change: Suspect): Suspect {
  const parts = partsOf(change).filter(({ path }) => path.length > change.path.length + 1 || lastKey(path) !== 'name');
  return change.change === 'added' && change.path.length > 0 && parts.length === 1 ? parts[0]! : change;
}

function describeFirst(parsed: ParsedRevision, failing: FailingWorkload, { history, release }: AnyObservation): string {
  const { number, values, chart } = parsed.revision;
  if (parsed === history[0] && number > 1)
    return `No deploy has changed the failing part since revision ${number}, the oldest that was read.`;
  const body = storedBody(parsed, failing.ref, release.namespace);
  const deciding = fieldsOf(body)
    .map((path): Suspect => ({ ref: failing.ref, path, change: 'added', after: getField(body, path) }))
    .filter(({ path }) => !path.includes('metadata'))
    .filter((change) => suspicionOf(change, failing) === DIRECT && typeof change.after === 'string')
    .map(({ after }) => after as string);
  const { culprit, summary, evidence } = failing.problem;
  // Only a value that both the manifest and the complaint hold is named.
  const complaint = [culprit, summary, ...evidence].join(' ');
  const inputsIn = (root: JsonObject): string[] =>
    fieldsOf(root)
      .filter((path) => {
        const value = getField(root, path);
        const isPart = (text: string): boolean =>
          typeof value === 'string' &&
          text
            .split(/[:@]/)
            .some((part) => part === value || part.endsWith(`/${value}`) || part.startsWith(`${value}/`));
        return value !== '' && deciding.some((text) => (text === value || isPart(text)) && complaint.includes(text));
      })
      .map(formatPath);
  const supplied = inputsIn(values);
  const defaults = supplied.length > 0 ? [] : inputsIn(parsed.revision.chartContent().defaults);
  const source =
    supplied.length > 0
      ? `, with the supplied value ${listOf(supplied, 3)}`
      : defaults.length > 0
        ? `, with the default of chart ${chart.name} ${chart.version} for ${listOf(defaults, 3)}`
        : '';
  return `${number === 1 ? 'It was installed this way in revision 1' : `Revision ${number} added it this way`}${source}.`;
}
