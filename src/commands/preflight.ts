import { readCandidate } from '../analysis/diff/candidate.js';
import { predictDeploy } from '../analysis/preflight/predict.js';
import { attempt, KedgeError, refusal } from '../base/errors.js';
import { asSentence } from '../base/words.js';
import { withoutConsequences } from '../model/finding/finding.js';
import { findingsView } from '../model/finding/findings-view.js';
import { hookEvents } from '../model/manifest/documents.js';
import { parseAddress } from '../model/release/address.js';
import type { ReleaseName } from '../model/release/marks.js';
import { heading, note, paragraph } from '../model/view/view.js';
import type { Fleet } from '../platform/clusters/fleet.js';
import { agreed, membersIn, type Where } from '../platform/clusters/where.js';
import { findByName, type NamedRelease } from '../sources/releases/find-by-name.js';
import { findRelease } from '../sources/releases/find-release.js';
import { applicationOf } from '../sources/releases/reconcilers.js';
import { type Scope, scopeOfNamed } from '../sources/releases/scope.js';
import { uncheckedView } from '../sources/releases/scope-view.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

interface Subject {
  scope: Scope;
  release: ReleaseName;
}

export const preflight: Handler = async (input, context) => {
  const { against, 'force-replace': force = false } = input.flags;
  const rendered = against ? await readCandidate(against) : undefined;
  const candidate = rendered?.filter(({ body }) => hookEvents(body).length === 0);
  const hooks = rendered?.filter(({ body }) => hookEvents(body).length > 0) ?? [];
  const { scope, release } = await locate(await context.fleet(), input.args[0]!, whereOf(input, context), !!against);
  context.progress('Trying the deploy with dry runs');
  const request = { config: context.config, candidate, now: new Date() };
  const { findings, unchecked, notes } = await predictDeploy(scope, request, { release, force, hooks });
  const verdict =
    unchecked.length > 0
      ? paragraph('No findings in what could be checked.')
      : heading(
          `No findings for the next deploy of ${scope.cluster.name}/${release.storageNamespace ?? release.namespace}/${release.name}`,
          'good',
        );
  return {
    json: { findings, unchecked, notes },
    view: () => [
      ...(findings.length === 0 ? [verdict] : findingsView(withoutConsequences(findings))),
      ...uncheckedView(unchecked),
      ...notes.map((text) => note(text)),
    ],
    exitCode: exitCodeOf(
      unchecked.length > 0,
      findings.some(({ severity }) => severity !== 'info'),
    ),
  };
};

/** The release, or where it is about to be installed. That needs a namespace, so that a slip is not taken for it. */
async function locate(fleet: Fleet, text: string, where: Where, mayBeNew: boolean): Promise<Subject> {
  const named = await (mayBeNew ? findOrPlace(fleet, text, where) : attempt(findRelease(fleet, text, where)));
  if ('scope' in named) return named;
  if (named instanceof KedgeError) {
    if (named.code !== 'not-found') throw named;
    const needs = `${fleet.members.length > 1 ? '--cluster, ' : ''}-n and --against`;
    throw new KedgeError('not-found', named.message, {
      hint: named.hint && asSentence(named.hint),
      terminalHint: `For a first install, give ${needs}.`,
    });
  }
  const { name, namespace, storageNamespace, label } = named.outline;
  if (!named.recorded && applicationOf(named.outline))
    throw refusal(
      `Argo CD deploys ${label}, and preflight can only check a Helm upgrade.`,
      `Try the sync with: argocd app sync ${name} --dry-run`,
    );
  return { scope: { ...scopeOfNamed(named), declared: [] }, release: { name, namespace, storageNamespace } };
}

/** With a manifest, the text is a release's name and nothing else: a new release is often named like its namespace. */
async function findOrPlace(fleet: Fleet, text: string, where: Where): Promise<NamedRelease | Subject | KedgeError> {
  const named = await findByName(fleet, text, where);
  if ('outline' in named) return named;
  const address = parseAddress(text);
  const namespace = agreed('namespace', address.namespace, where.namespace);
  const [member, other] = membersIn(fleet, agreed('cluster', address.cluster, where.cluster));
  if (named.error.code !== 'not-found' || !namespace || !member || other) return named.error;
  const scope = { cluster: await member.open(), releases: [], declared: [], unlisted: [], namespace, single: true };
  return { scope, release: { name: address.name, namespace } };
}
