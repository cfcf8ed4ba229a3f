import { formatPath } from '../../model/manifest/field-path.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { EditedField } from '../../model/release/reconciler.js';
import type { IgnoreRule } from '../../platform/config/schema.js';
import { ignoreReason } from './ignore-rules.js';
import type { Drift } from './judge.js';

const PAUSE_FIELD = /^spec\.(suspend|syncPolicy\.automated\.enabled)$/;

/** The drift as an ignore rule sees it. */
export function editedField({ object: { ref, live, recorded }, path, by }: Drift): EditedField {
  return { object: ref, path: path ?? [], manager: by, bodies: [live, recorded.body] };
}

/** The drift, set aside if a rule of Kedge's config or of the release's controller says so. */
export function withExcuse(drift: Drift, release: ReleaseOutline, rules: readonly IgnoreRule[]): Drift {
  if (drift.ignored) return drift;
  const ignored =
    ignoreReason(rules, { ...editedField(drift), release, path: drift.path }) ?? excuseOfController(drift, release);
  return ignored ? { ...drift, ignored, isExcused: true } : drift;
}

function excuseOfController(drift: Drift, { reconciler }: ReleaseOutline): string | undefined {
  const { path, by: manager, live: value, change } = drift;
  if (!path) return undefined;
  const field = formatPath(path);
  if (change === 'added' && PAUSE_FIELD.test(field) && manager === 'kedge')
    return 'a pause, which is a finding of the paused release';
  // A rule for replicas makes room for an autoscaler. It does not make an outage any less of one.
  if (field === 'spec.replicas' && value === 0) return undefined;
  return reconciler?.ignores(editedField(drift));
}
