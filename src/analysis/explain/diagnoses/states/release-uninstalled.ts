import { commandLine, formatTime } from '../../../../base/words.js';
import { answeredAs } from '../../../../sources/helm/state-errors.js';
import { perRelease } from '../../observation/diagnosis.js';

/** A scan leaves uninstalled releases out, so this speaks only of one that was named or that an error points at. */
export const releaseUninstalled = perRelease({
  codes: {
    'release-uninstalled':
      'The release was uninstalled with --keep-history. It is a warning only when the pasted error is due to that.',
  },
  diagnose({ release, history, pastedError }) {
    if (!release.isUninstalled) return [];
    const { name, namespace, newest } = release;
    const answers = answeredAs(pastedError, 'no-deployed-releases', 'name-in-use', 'already-uninstalled');
    const helm = (...words: (string | number)[]): string => `"${commandLine(['helm', ...words, '-n', namespace])}"`;
    const deletedAt = history.at(-1)?.revision.deletedAt;
    return [
      {
        code: 'release-uninstalled',
        severity: answers.length > 0 ? 'warning' : 'info',
        subject: 'newest revision',
        summary:
          answers.length > 0
            ? 'Helm refused, because the release is uninstalled and only its history is left.'
            : 'The release is uninstalled. Only its history is left.',
        cause:
          'helm uninstall --keep-history keeps the records. A plain helm upgrade then finds no deployed revision, and a plain helm install finds the name in use. helm list may not show it.',
        evidence: [`Revision ${newest.number} is uninstalled${deletedAt ? `, since ${formatTime(deletedAt)}` : ''}.`],
        advice: `To deploy it again, use helm upgrade --install, or helm install --replace. To restore its last revision, run ${helm('rollback', name, newest.number)}. To free the name, drop the history with ${helm('uninstall', name)}.`,
        answers,
      },
    ];
  },
});
