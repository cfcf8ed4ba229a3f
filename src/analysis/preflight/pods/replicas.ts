import type { Conclusion } from '../../../model/finding/finding.js';

/** A workload's count of pods, and the autoscaler that will steer it. */
export interface Scale {
  name: string;
  autoscaler: string;
  now: number;
  /** Right after Helm's write. */
  written: number;
  /** `spec.replicas` in the next manifest. */
  stated: number | undefined;
  /** Whether the last revision stated something else. */
  isStatedAnew: boolean;
  least: number;
  most: number;
}

export function describeReset(scale: Scale): Conclusion[] {
  const { name, autoscaler, now, written, stated, isStatedAnew, least, most } = scale;
  const after = Math.min(written, most);
  // An autoscaler leaves a workload at zero alone, so a new zero is how one is switched off.
  if (after >= now || (stated === 0 && isStatedAnew)) return [];
  const [cause, advice] =
    most < written
      ? [
          `${autoscaler} will allow at most ${most}, and applies that at once, whatever the load.`,
          `Unless that is intended, raise its maximum to ${now} or more.`,
        ]
      : stated === undefined
        ? [
            `spec.replicas is no longer in the manifest, so Helm removes it and the server falls back to 1. ${autoscaler} only scales up again afterwards.`,
            `Deploy at a quiet time, with the autoscaler's minimum at ${now} so that the pods come back soon. To lose none, have the chart set replicas to the live count with lookup.`,
          ]
        : [
            `The manifest sets spec.replicas to ${stated}, and Helm writes that over the live count. ${autoscaler} only scales up again afterwards.`,
            `Set replicas to ${now} for this deploy. Then take it out of the chart at a quiet time: that deploy drops the count to 1 once more.`,
          ];
  return [
    {
      code: 'replicas-reset',
      severity: after * 2 < now ? 'critical' : 'warning',
      subject: name,
      summary: `The upgrade takes ${name} from ${now} replicas to ${after}.`,
      cause,
      evidence: [`${autoscaler} keeps it at ${least} or more${Number.isFinite(most) ? `, up to ${most}` : ''}.`],
      advice,
      explains: [{ code: 'live-drift', subject: `${name} spec.replicas` }],
    },
  ];
}
