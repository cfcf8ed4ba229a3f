import { KedgeError } from '../../base/errors.js';
import { listAt, textAt } from './json.js';
import { parseYaml } from './yaml.js';

/** What Helm 3, Helm 4 and the Kubernetes client log. No Kubernetes object has such a line at the margin. */
const LOG_LINE =
  /^(?:WARNING: |[Ww]arning: |Pulled: |Digest: |\w+\.go:\d+: |(?:time=\S+ )?level=[A-Z]+ |[IWE]\d{4} \d\d:\d\d:|\d{4}\/\d\d\/\d\d \d\d:\d\d:)/;
const PART_OF_OBJECT = /^(?:\s+\S|[{["]|- |(?:apiVersion|kind|metadata|spec|data):)/;

interface Line {
  text: string;
  number: number;
}

/**
 * The manifest and hooks within what Helm printed: `template`, `get manifest`, `get all`, or a dry run of `install` or
 * `upgrade`, with or without its log. The rest becomes comments, so that an error still names the file's own line.
 */
export function manifestIn(output: string, name: string): string {
  const printed = output
    .replace(/\n$/, '')
    .split('\n')
    .map((text, index) => ({ text, number: index + 1 }))
    .filter(({ text }) => !LOG_LINE.test(text));
  const [status, second] = printed.filter(
    ({ text }, index) => text.startsWith('NAME: ') && printed[index + 1]?.text.startsWith('LAST DEPLOYED: '),
  );
  if (second)
    throw unusable(`${name}, line ${second.number}: Helm's output for a second release starts here.`, 'Keep only one.');
  const lines = status ? sectionsOf(printed, name) : withoutPreamble(printed);
  // `helm template --debug` prints what it has rendered, even when it fails.
  const error = (status ? lines : printed).find(({ text }) => text.startsWith('Error: '));
  if (error) {
    throw unusable(
      `${name}, line ${error.number}: Helm reported an error, so the manifest is missing or incomplete.`,
      'Fix that error, and render the chart again.',
    );
  }
  const text = inPlace(lines);
  const manifest = manifestOfRecord(text, name) ?? text;
  if (/^# HIDDEN: The Secret output has been suppressed/m.test(manifest)) {
    throw unusable(
      `${name} lacks its Secrets, so they would look deleted.`,
      'Run Helm again without --hide-secret. Kedge masks their values.',
    );
  }
  return manifest;
}

function unusable(problem: string, hint: string): KedgeError {
  return new KedgeError('invalid-file', problem, { hint });
}

/** Such as the progress of `--dependency-update`, ahead of the first template. */
function withoutPreamble(lines: Line[]): Line[] {
  const first = lines.findIndex(({ text }) => text.startsWith('---'));
  const isRendered = first > 0 && lines[first + 1]?.text.startsWith('# Source: ');
  return isRendered && !lines.slice(0, first).some(({ text }) => PART_OF_OBJECT.test(text))
    ? lines.slice(first)
    : lines;
}

/** A release is printed as its status, its values, and then HOOKS, MANIFEST and NOTES. The notes can hold any text. */
function sectionsOf(lines: Line[], name: string): Line[] {
  // Where an indented line follows, it is a key of the values.
  const find = (heading: string): number =>
    lines.findIndex(({ text }, index) => text.trimEnd() === heading && !/^ +\S/.test(lines[index + 1]?.text ?? ''));
  const [hooks, manifest, notes] = [find('HOOKS:'), find('MANIFEST:'), find('NOTES:')];
  if (manifest < 0 || (notes >= 0 && notes < manifest)) {
    throw unusable(
      `${name} shows a release's status, but has no MANIFEST section.`,
      'Use the whole output of helm template, helm upgrade --dry-run or helm get all.',
    );
  }
  const objects = lines.slice(manifest + 1, notes < 0 ? undefined : notes);
  // Helm prints an empty line after the manifest, which a `|+` block would take for its own.
  if (objects.at(-1)?.text === '') objects.pop();
  return [...(hooks < 0 ? [] : lines.slice(hooks + 1, manifest)), ...objects];
}

/** A comment would end a block of text, so those for missing lines wait for the next line that starts at the margin. */
function inPlace(lines: readonly Line[]): string {
  let written = 0;
  const padded = lines.map(({ text, number }) => {
    const missing = written === 0 || /^\S/.test(text) ? number - 1 - written : 0;
    written += missing + 1;
    return `${'#\n'.repeat(missing)}${text}\n`;
  });
  return padded.join('');
}

/** With `-o json` or `-o yaml`, Helm prints the release's record. */
function manifestOfRecord(text: string, name: string): string | undefined {
  if (!/^manifest: |"manifest": ?"/m.test(text) || /^(?:---|kind:)/m.test(text)) return undefined;
  const [release] = parseYaml(text, { name });
  const manifest = textAt(release, 'manifest');
  const hooks = listAt(release, 'hooks').map(
    (hook) => `---\n# Source: ${textAt(hook, 'path')}\n${textAt(hook, 'manifest')}\n`,
  );
  return manifest === undefined ? undefined : [...hooks, '---\n', manifest].join('');
}
