import { nameReconciler } from '../../../../model/release/reconciler.js';
import { describePause, pauseOf } from '../../../../sources/releases/pause.js';
import { describeResumption } from '../../../drift/resumption.js';
import { perAnyRelease } from '../../observation/diagnosis.js';

export const controllerPaused = perAnyRelease({
  codes: { paused: 'A HelmRelease is suspended, or the automated sync of an Application is turned off.' },
  diagnose(seen) {
    const { reconciler } = seen.release;
    const pause = reconciler && pauseOf(reconciler);
    if (!pause) return [];
    // To sync by hand is one way to run Argo CD.
    const isByDesign = !pause.isKedges && reconciler.tool === 'Argo CD';
    return [
      {
        code: 'paused',
        severity: isByDesign ? 'info' : 'warning',
        subject: nameReconciler(reconciler),
        summary: `Changes in Git do not reach this release: ${reconciler.tool} is paused for it.`,
        cause: describePause(pause),
        evidence: describeResumption(seen),
        remedies: [{ runbook: 'unpause', inputs: {}, label: 'Resume deploys from Git' }],
        advice:
          seen.drift.length > 0
            ? 'Before you resume, commit to Git every live change that you want to keep.'
            : undefined,
        rulesOut: isByDesign ? [] : [{ runbook: 'reconcile' }],
      },
    ];
  },
});
