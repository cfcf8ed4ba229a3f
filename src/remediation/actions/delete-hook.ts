import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { commandLine } from '../../base/words.js';
import { hookEvents } from '../../model/manifest/documents.js';
import { findObject } from '../../model/manifest/object-ref.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';
import { assertEnded, assertHoldsNoData, evenIfRunningParameter } from './edits/deletable.js';

export const deleteHook = defineAction({
  name: 'delete-hook',
  summary: 'Deletes the object that an earlier run of a hook left, so that Helm can run the hook again.',
  parameters: z.strictObject({ object: objectParameter, evenIfRunning: evenIfRunningParameter }),
  async plan({ object, evenIfRunning }, planner) {
    const { newest, namespace, label } = planner.release;
    const hooks = (await planner.revision(newest.number)).hookObjects();
    const { ref } = findObject(object, hooks, namespace, `The hooks of revision ${newest.number} of ${label}`);
    const subject = await planner.read(ref);
    const { live, recorded } = subject;
    const name = planner.name(subject.ref);
    if (!live) throw refusal(`${name} is not in the cluster, so it blocks nothing.`, 'Deploy again.');
    if (recorded || hookEvents(live).length === 0)
      throw refusal(
        `The live ${name} was not made by a hook, so it may be in use.`,
        'Give the hook another name in the chart.',
      );
    assertHoldsNoData(planner, subject);
    await assertEnded(planner, subject, evenIfRunning);
    await planner.delete(subject);
    if (ref.kind === 'Job' || ref.kind === 'Pod') {
      const logs = commandLine([
        'kubectl',
        '-n',
        subject.ref.namespace!,
        'logs',
        `${ref.kind.toLowerCase()}/${ref.name}`,
      ]);
      planner.warn(`Its logs are deleted with it. To keep them, first run: ${logs}`);
    } else planner.warn(`${name} is missing until the next deploy, which may give it other content.`);
    planner.next(
      "Deploy again, which runs the hook again. To prevent this next time, add before-hook-creation to the hook's helm.sh/hook-delete-policy.",
    );
  },
});
