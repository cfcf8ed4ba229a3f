import type { BenchFleet, FleetName } from './fleet.js';

/** One measurement, and the bound that it must keep. */
export interface Figure {
  what: string;
  /** What the value was worked out from. */
  from?: string;
  value: number;
  unit: '×' | 'ms' | 'MB' | 'requests' | 'records' | 'round trips';
  atMost?: number;
  atLeast?: number;
}

/** A group of figures that can be measured by itself. */
export interface Part<Needed extends FleetName = FleetName> {
  fleets: Needed[];
  measure(fleets: Record<Needed, BenchFleet>): Promise<Figure[]>;
}

export function ratio(ms: number, againstMs: number): Pick<Figure, 'from' | 'value' | 'unit'> {
  return { from: `${duration(ms)} / ${duration(againstMs)}`, value: ms / againstMs, unit: '×' };
}

export function isMet({ value, atMost = Infinity, atLeast = 0 }: Figure): boolean {
  return value >= atLeast && value <= atMost;
}

/** As Markdown, so that it can go into the docs as it is. */
export function tableOf(figures: readonly Figure[]): string {
  const rows = [['Measure', 'Result', 'From', 'Target', 'Verdict'], ...figures.map(cellsOf)];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (row: string[]): string => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`;
  return rows.toSpliced(1, 0, rule).map(line).join('\n');
}

function cellsOf(figure: Figure): string[] {
  const { what, from = '', value, unit, atMost, atLeast } = figure;
  const withUnit = (amount: string | number): string => (unit === '×' ? `${amount}×` : `${amount} ${unit}`);
  const target = atLeast ? `≥ ${withUnit(atLeast)}` : atMost === undefined ? '' : `≤ ${withUnit(atMost)}`;
  const result = withUnit(value.toFixed(unit !== '×' ? 0 : value < 10 ? 2 : 1));
  return [what, result, from, target, target && (isMet(figure) ? 'met' : 'MISSED')];
}

function duration(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
}
