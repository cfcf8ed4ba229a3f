import { capitalise, firstLines, listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { identityOf } from '../../model/manifest/object-ref.js';
import { quoteMessage } from '../health/quote.js';
import { objectName } from '../health/workload.js';
import { claimViolations, limitRangeViolations } from './pods/limit-range.js';
import { describeStall, namePods, newClaimsOf, type NextPods } from './pods/next-pods.js';
import { unstatedResources } from './pods/quota-usage.js';
import { quotasFor } from './quotas.js';
import type { Predicted, Rehearsal } from './rehearsal.js';
import { serverComplaints } from './server-words.js';
import { changesFirst, type Trial, trialOf } from './trial-pod.js';

/** One rule that a pod breaks. `by` completes "will be refused by". */
interface Breach {
  by: string;
  cause: string;
  evidence: string[];
  advice: string;
  /** The server's answer may be another for the controller, or by the time it asks. */
  isUncertain?: boolean;
}

const ENFORCE_LABEL = 'pod-security.kubernetes.io/enforce';
const BY_SECURITY = /(violates|would violate) PodSecurity "(\w+)[^"]*": (.*)/;
const BY_LIMITS = /(minimum|maximum) \S+ usage per|limit to request ratio|must be less than or equal to \S+ limit/;

/** The server accepts a workload whose pods it will refuse, so Helm sees no error. A bare Pod has its own dry run. */
export async function predictRefusedPods(rehearsal: Rehearsal): Promise<Predicted[]> {
  const starting = rehearsal.pods.filter(({ starts, ref }) => starts !== 'never' && ref.kind !== 'Pod');
  return (await Promise.all(starting.map((next) => judgeAdmission(next, rehearsal)))).flat();
}

async function judgeAdmission(next: NextPods, rehearsal: Rehearsal): Promise<Predicted[]> {
  const [trial, quotas] = await Promise.all([trialOf(next, rehearsal), quotasFor(next, rehearsal)]);
  const said = trial.refusal ? serverComplaints(trial.refusal, 'Pod', rehearsal.deploy.masker) : [];
  const security = await judgeSecurity(next, trial, rehearsal);
  const breaches = [
    typeof security === 'string' ? undefined : security,
    limitBreach(next, trial, said, changesFirst('LimitRange', next, rehearsal)),
    ...quotas.map((quota) => demandBreach(quota, trial)),
    otherBreach(trial, said),
  ].filter((breach) => breach !== undefined);
  return [
    ...(breaches.length > 0 ? [describeBreaches(next, breaches)] : []),
    ...(typeof security === 'string' ? [security] : []),
  ];
}

/** The server warns of a workload at the namespace's `warn` level, but only `enforce` refuses its pods. A text is a note. */
async function judgeSecurity(
  next: NextPods,
  trial: Trial,
  { deploy, facts }: Rehearsal,
): Promise<Breach | string | undefined> {
  const { name, ref, hook, warnings } = next;
  const home = { apiVersion: 'v1', kind: 'Namespace', name: ref.namespace! };
  const levelOf = (namespace: JsonObject | undefined): string | undefined =>
    textAt(namespace, 'metadata', 'labels', ENFORCE_LABEL);
  const own = deploy.targets.find((target) => hook !== 'pre' && identityOf(target.ref) === identityOf(home));
  if (own && levelOf(own.sent) && levelOf(own.sent) !== levelOf(own.live))
    return `The deploy sets the Pod Security level of namespace ${home.name}, so the API server cannot check pods against it beforehand.`;

  const [, verdict, level, violations] =
    [trial.refusal?.message ?? '', ...warnings].map((text) => BY_SECURITY.exec(text)).find(Boolean) ?? [];
  if (!level) return undefined;
  if (verdict !== 'violates') {
    const read = trial.isAdmitted ? undefined : await facts.get(home, 'tell whether Pod Security refuses new pods');
    const enforced = levelOf(read?.live);
    const warned = `Pod Security warns that the pods of ${name} do not meet the ${level} level.`;
    if (trial.isAdmitted || enforced === 'privileged') return `${warned} Namespace ${home.name} does not enforce it.`;
    if (enforced !== level && enforced !== 'restricted')
      return `${warned} Kedge could not try such a pod, and so cannot tell whether the server refuses it.`;
  }
  return {
    by: `Pod Security (${level})`,
    cause: `Namespace ${home.name} enforces the ${level} level.`,
    evidence: violations!
      .split(/(?<=\)), /)
      .map((violation) => `The API server rejects: ${quoteMessage(deploy.masker, violation)}`),
    advice: `Change the pod's settings in the values so that they meet the ${level} level.`,
  };
}

function limitBreach(
  next: NextPods,
  { isAdmitted, refusal, ranges }: Trial,
  said: string[],
  isStale: boolean,
): Breach | undefined {
  const isRefused = !isStale && BY_LIMITS.test(refusal?.message ?? '');
  const violations = [
    ...(isAdmitted && !isStale ? [] : limitRangeViolations(next.pod, ranges)),
    ...newClaimsOf(next)
      .slice(0, 1)
      .flatMap((claim) => claimViolations(claim, ranges)),
  ];
  if (!isRefused && violations.length === 0) return undefined;
  const names = ranges.map((range) => `LimitRange/${objectName(range)}`);
  return {
    by: listOf(names.filter((name) => violations.some((line) => line.includes(name)))) || 'a LimitRange',
    cause: `Namespace ${next.ref.namespace} limits the resources that a pod may ask for.`,
    evidence: violations.length > 0 ? violations : said,
    advice: 'Set resources within those limits in the values, or have the LimitRange changed.',
  };
}

function demandBreach(quota: JsonObject, { pod }: Trial): Breach | undefined {
  const unstated = unstatedResources(quota, pod);
  if (unstated.length === 0) return undefined;
  return {
    by: `ResourceQuota/${objectName(quota)}`,
    cause: 'A quota on CPU or memory makes every container state how much it takes, and no LimitRange fills that in.',
    evidence: unstated.map(({ resource, containers }) => `resources.${resource} is not set for ${listOf(containers)}.`),
    advice: 'Set those resources in the values, for init containers too.',
  };
}

function otherBreach({ refusal, isPartial }: Trial, said: string[]): Breach | undefined {
  if (!refusal || BY_SECURITY.test(refusal.message) || BY_LIMITS.test(refusal.message)) return undefined;
  const [, outcome, webhook] = /(failed calling|admission) webhook "([^"]+)"/.exec(refusal.message) ?? [];
  const policy = /ValidatingAdmissionPolicy '([^']+)'/.exec(refusal.message)?.[1];
  if (outcome === 'failed calling')
    return {
      by: `webhook ${webhook}, which does not answer`,
      cause: 'The server must ask it about every new pod.',
      evidence: said,
      advice: 'Repair the webhook before you deploy.',
      isUncertain: true,
    };
  if (isPartial && /service.?account|priority|runtime.?class|security context constraint/i.test(refusal.message))
    return undefined;
  const isInvalid = refusal.status === 422 && !webhook && !policy;
  return {
    by: webhook ? `webhook ${webhook}` : policy ? `ValidatingAdmissionPolicy/${policy}` : 'the server',
    cause: `The server refused a dry run of one such pod.${isInvalid ? '' : " A policy may treat the pod's controller differently from this account."}`,
    evidence: said,
    advice: 'Change the pod in the chart or its values as the server asks.',
    isUncertain: !isInvalid,
  };
}

function describeBreaches(next: NextPods, breaches: Breach[]): Conclusion {
  const isCertain = breaches.some(({ isUncertain }) => !isUncertain);
  return {
    code: 'pods-refused',
    severity: isCertain && next.starts === 'now' ? 'critical' : 'warning',
    subject: next.name,
    summary: `${capitalise(namePods(next))} will be refused by ${listOf(breaches.map(({ by }) => by))}.`,
    cause: [...breaches.map(({ cause }) => cause), describeStall(next)].join(' '),
    evidence: firstLines(
      breaches.flatMap(({ evidence }) => evidence),
      10,
    ),
    advice: breaches.map(({ advice }) => advice).join(' '),
  };
}
