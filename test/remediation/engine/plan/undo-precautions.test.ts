import { expect, it } from 'vitest';
import { inheritedWarnings } from '../../../../src/remediation/engine/plan/undo-precautions.js';

it.each(['After this, helm rollback without a revision number will', 'After this, a bare helm rollback will'])(
  'leaves out of an undo a stored warning that begins "%s"',
  (opening) => {
    const run = { plan: { warnings: [`${opening} apply revision 2.`, 'Data is not rolled back.'] } };
    expect(inheritedWarnings(run as never, [])).toEqual([
      'The run that this reverses warned: Data is not rolled back.',
    ]);
  },
);
