import type { SemVer } from 'semver';
import parse from 'semver/functions/parse.js';
import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';

const FLOATING = /^(latest|stable|edge|nightly|main|master|head|dev|develop)$/i;

/** A name that by custom is moved to each new build. */
export function isFloating(name: string): boolean {
  return FLOATING.test(name);
}

/** Labels and OCI tags spell a version's `+` as `_`. Helm lets a chart leave out the patch number. */
function toVersion(text: string): SemVer | null {
  const padded = text.replace('_', '+').replace(/^v?\d+\.\d+(?=$|[-+])/, '$&.0');
  return /^v?\d+\.\d+\.\d+($|[-+])/.test(padded) ? parse(padded, { loose: true }) : null;
}

/** Whether a constraint admits one version alone. `4.9` is a range. */
export function isExact(constraint: string): boolean {
  return /^v?\d+\.\d+\.\d+/.test(withoutEquals(constraint)) && toVersion(withoutEquals(constraint)) !== null;
}

export function withoutEquals(constraint: string): string {
  return constraint.trim().replace(/^=\s*/, '');
}

/** Helm's constraints may have commas. */
function toRange(constraint: string): string | null {
  return validRange(constraint.replaceAll(',', ' '));
}

export function isConstraint(text: string): boolean {
  return isExact(text) || toRange(text) !== null;
}

/** As in Helm, a range admits prereleases only if it names one. Build metadata counts only if it is asked for. */
export function admits(constraint: string, text: string): boolean {
  const version = toVersion(text);
  if (!version) return constraint === text;
  if (!isExact(constraint)) {
    const range = toRange(constraint);
    return range !== null && satisfies(version.version, range, { includePrerelease: /\d-\w/.test(constraint) });
  }
  const wanted = toVersion(withoutEquals(constraint))!;
  return wanted.compare(version) === 0 && (wanted.build.length === 0 || wanted.compareBuild(version) === 0);
}

/** Undefined unless both are versions. */
export function isDowngrade(from: string, to: string): boolean | undefined {
  const [old, fresh] = [toVersion(from), toVersion(to)];
  return old && fresh ? fresh.compare(old) < 0 : undefined;
}

/** Reads a `helm.sh/chart` label. */
export function parseChartLabel(label: string): { chart: string; version: string } | undefined {
  const [, chart, version] = /^(.+?)-(v?\d+\.\d+.*)$/.exec(label) ?? [];
  return chart && version ? { chart, version } : undefined;
}
