import { z } from 'zod';
import { refusal } from '../../base/errors.js';
import { commandLine } from '../../base/words.js';
import { defineAction } from './action.js';

export const clearFailedInstall = defineAction({
  name: 'clear-failed-install',
  summary: 'Deletes the records of a release whose every revision failed. Its objects stay.',
  parameters: z.strictObject({}),
  async plan(_parameters, planner) {
    const { history, label, name, namespace } = planner.release;
    const other = history.findLast(({ status }) => status !== 'failed');
    const [oldest] = history;
    // Helm prunes old records, so a history that starts later may have lost a revision that was deployed.
    if (other || oldest!.number > 1) {
      throw refusal(
        other
          ? `Revision ${other.number} of ${label} is ${other.status}, so this is more than a failed install.`
          : `The revisions of ${label} before ${oldest!.number} are gone, so it may have been deployed.`,
        'Run explain on the release, or deploy with helm upgrade --install.',
      );
    }
    await planner.followFailed();
    await planner.deleteRecords();
    const values = commandLine(['helm', 'get', 'values', name, '-n', namespace]);
    planner.warn(`The supplied values are deleted with the records. To keep them, first run: ${values}`);
    planner.warn(
      'Every object stays, claims too. One that the next install does not render will belong to no release.',
    );
    planner.next(
      `Install again as ${name} in ${namespace}: Helm takes over the objects that are there. What made the first install fail is not fixed by this.`,
    );
  },
});
