import { groupBy } from '../../base/collections.js';
import { capitalise, count } from '../../base/words.js';
import { type Block, heading, list, type Text, type Tone } from '../../model/view/view.js';
import type { SetupCheck } from './check.js';

export type AreaCheck = SetupCheck & { area: string };

const MARKS: Record<SetupCheck['status'], string> = {
  ok: 'ok',
  warning: 'Warning',
  failed: 'FAILED',
  unchecked: 'Not checked',
};

export function doctorView(checks: readonly AreaCheck[]): Block[] {
  const total = (status: SetupCheck['status']): number => checks.filter((check) => check.status === status).length;
  const tally = `${total('failed')} failed, ${count(total('warning'), 'warning')}, ${total('unchecked')} not checked, ${total('ok')} ok.`;
  return [
    ...[...groupBy(checks, ({ area }) => area)].flatMap(([area, within]) => [
      heading(capitalise(area), toneOf(within)),
      list(within.map(lineOf)),
    ]),
    heading(tally, toneOf(checks)),
  ];
}

function lineOf({ name, status, detail, fix }: SetupCheck): Text {
  if (!fix) return `${MARKS[status]}: ${name}. ${detail}`;
  return [{ strong: `${MARKS[status]}: ${name}.` }, ` ${detail}\n${status === 'unchecked' ? 'Next' : 'Fix'}: ${fix}`];
}

function toneOf(checks: readonly SetupCheck[]): Tone {
  if (checks.some(({ status }) => status === 'failed')) return 'critical';
  return checks.every(({ status }) => status === 'ok') ? 'good' : 'warning';
}
