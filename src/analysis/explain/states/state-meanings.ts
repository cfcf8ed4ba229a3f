import { couldNotCreateHook, failedHookEvent, metOldHookObject } from '../../../sources/helm/hook-errors.js';
import { type StateError, stateErrorOf } from '../../../sources/helm/state-errors.js';
import { type Meaning, stoppedBy } from './meaning.js';
import { RECORD_TOO_LARGE } from './record-size.js';

const FIND_IT = 'Check the name, the namespace (-n) and the cluster. helm list --all-namespaces shows the others.';

const MEANINGS: Record<Exclude<StateError, 'hook'>, Meaning> = {
  'record-too-large': { code: 'record-too-large', ...RECORD_TOO_LARGE },
  'name-in-use': {
    code: 'name-in-use',
    summary: 'helm install was refused, because a release had that name.',
    cause:
      'A name is in use as long as Helm has any record of it: a deployed release, a failed install, or history kept after an uninstall.',
    advice: 'Deploy with helm upgrade --install. In Terraform, import the release or set upgrade_install = true.',
  },
  'no-deployed-releases': stoppedBy(
    'release-missing',
    'it found no revision to upgrade from',
    'The release was not installed in that namespace, or was uninstalled or being uninstalled.',
    `${FIND_IT} For a first deploy, use helm upgrade --install.`,
  ),
  'already-uninstalled': stoppedBy(
    'release-missing',
    'the release was already uninstalled',
    'Only its history was left.',
    'To drop that too, uninstall without --keep-history.',
  ),
  'no-such-revision': stoppedBy(
    'release-missing',
    'the revision to roll back to does not exist',
    'Helm keeps ten revisions unless --history-max says otherwise. Without a number, helm rollback goes back one revision, and revision 1 has none before it.',
    'Choose a revision from history. To return to an older one, deploy its chart version and values.',
  ),
  'no-release': stoppedBy(
    'release-missing',
    'it found no such release or revision',
    'Helm looks in one namespace of one cluster, and under one storage driver.',
    FIND_IT,
  ),
  raced: {
    code: 'stuck-pending',
    summary: 'That deploy did not start, because another wrote the same revision first.',
    cause: 'Two deploys of the release ran at once, or the record of that revision has lost its labels.',
    advice: 'Wait for the other deploy, then deploy again. Let the pipeline run only one at a time.',
  },
  'uninstall-failed': {
    code: 'stuck-uninstalling',
    summary: 'That uninstall did not delete everything.',
    cause: 'An object could not be deleted or was not deleted in time, or a post-delete hook failed.',
    advice:
      'Look for objects whose deletion a finalizer blocks. With --debug, Helm names an object that it may not delete.',
  },
  'unlisted-object': {
    code: 'rollback-failed',
    summary: 'That operation failed on an object that exists, but that the revision before it does not list.',
    cause: 'Helm compares with the newest record, and will not change a live object that it does not expect.',
    advice: 'The same helm rollback works a second time. Do not delete the object.',
  },
  timeout: {
    code: 'upgrade-failed',
    summary: 'That deploy ran out of time.',
    cause:
      'With --wait, --atomic or --rollback-on-failure, Helm waits for pods, claims and load balancers to become ready.',
    advice: 'Look at the pods and their events. If they only need more time, raise --timeout.',
  },
};

/** What one of Helm's errors about a release's state means, where no finding accounts for it. */
export function meaningOfState(plain: string): Meaning | undefined {
  const namespace = /create: failed to create: namespaces (\S+) not found/.exec(plain)?.[1];
  if (namespace) {
    return stoppedBy(
      'release-missing',
      `namespace ${namespace} did not exist`,
      "Helm stores its record in the release's namespace, before it creates any object of the chart.",
      'Check the name. If it is right, create the namespace, or add --create-namespace.',
    );
  }
  const kind = stateErrorOf({ text: plain });
  if (kind === 'hook') return meaningOfHook(plain);
  return kind ? MEANINGS[kind] : meaningOfWrapper(plain);
}

function meaningOfHook(plain: string): Meaning {
  const hook = `${failedHookEvent(plain) ?? ''} hook`.trim();
  if (metOldHookObject(plain)) {
    return {
      code: 'hook-blocked',
      summary: `That deploy failed, because an old object was in the way of its ${hook}.`,
      cause: "An earlier run left the object, and the hook's delete policy does not remove it before the next run.",
      advice:
        "If it is still there and has ended, delete it. Add before-hook-creation to the hook's helm.sh/hook-delete-policy.",
    };
  }
  const isLate = /timed out|deadline exceeded/.test(plain);
  return {
    code: 'hook-failed',
    summary: `That deploy failed at its ${hook}.`,
    cause: couldNotCreateHook(plain)
      ? "Helm could not create the hook's object."
      : `The hook's Job or Pod ${isLate ? 'did not finish while Helm waited' : 'failed'}. Helm does not say why.`,
    advice:
      "Read its pod's events and log, fix the cause and deploy again. Skipping the hook would leave its work undone.",
  };
}

function meaningOfWrapper(plain: string): Meaning | undefined {
  if (
    /(install|upgrade) retries exhausted|Failed to (install|upgrade) after \d+ attempt|exceeded maximum retries/.test(
      plain,
    )
  ) {
    return {
      code: 'upgrade-failed',
      summary: 'Flux has stopped trying to deploy the release.',
      cause:
        "Its attempts failed as often as the HelmRelease allows. This message does not say why: the HelmRelease's Released condition does.",
      advice: 'Fix that cause in Git. If the cause was temporary, run flux reconcile helmrelease with --reset.',
    };
  }
  const taken = /([a-z][\w.]*) (\S+) already exists/.exec(plain);
  if (taken) {
    return {
      code: 'upgrade-failed',
      summary: `That deploy failed, because ${taken[1]} ${taken[2]} already existed when Helm tried to create it.`,
      cause: 'The chart renders it twice, or a hook, a controller or --create-namespace made it first.',
      advice: 'Search the output of helm template for that name. Let only one of them create it.',
    };
  }
  if (!/\bcontext canceled/.test(plain)) return undefined;
  return {
    code: 'upgrade-failed',
    summary: 'That deploy was stopped midway.',
    cause: 'Helm was told to stop, as by Ctrl-C or a cancelled pipeline.',
    advice: 'Deploy again.',
  };
}
