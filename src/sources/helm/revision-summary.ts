import { describeError, KedgeError } from '../../base/errors.js';
import type { RecordRef } from './record-ref.js';
import type { Revision } from './revision.js';

export interface RevisionSummary {
  revision: number;
  status: string;
  updated: string | null;
  chart: string | null;
  chartVersion: string | null;
  appVersion: string | null;
  /** Not masked: a failed revision's quotes the API server's error. */
  description: string;
  unreadable?: string;
}

/** One line of a listing. A record that cannot be decoded still has its labels. */
export function summariseRevision(ref: RecordRef, revision: Revision | KedgeError): RevisionSummary {
  const labels = { revision: ref.number, status: ref.status };
  if (revision instanceof KedgeError) {
    const unknown = { updated: null, chart: null, chartVersion: null, appVersion: null, description: '' };
    return { ...labels, ...unknown, unreadable: describeError(revision) };
  }
  const { chart, deployedAt = null, description } = revision;
  return {
    ...labels,
    updated: deployedAt,
    chart: chart.name,
    chartVersion: chart.version,
    appVersion: chart.appVersion,
    description,
  };
}

export function describeChart({ chart, chartVersion }: Pick<RevisionSummary, 'chart' | 'chartVersion'>): string {
  return chart === null ? '(unreadable)' : [chart, chartVersion].filter(Boolean).join('-');
}
