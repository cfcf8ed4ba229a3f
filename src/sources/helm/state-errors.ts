import { type HelmError, parseHelmErrors, unquoted } from './helm-error.js';

/** Helm's errors about the state of a release, by their words in Helm 3 and 4 without quotes. The first match wins. */
const PATTERNS = {
  'record-too-large':
    /sh\.helm\.release\.v1\.\S+ is invalid: .*Too long|create: failed to create: .*(Request entity too large|request is too large|larger than max)/,
  'name-in-use': /cannot re-?use a name that is still in use/,
  'no-deployed-releases': /has no deployed releases/,
  'already-uninstalled': /the release named \S+ is already deleted/,
  'no-such-revision': /release has no \d+ version/,
  'no-release': /\brelease: not found/,
  raced: /\brelease: already exists/,
  'uninstall-failed': /failed to delete release: |uninstallation completed with \d+ error/,
  'unlisted-object': /\b(no|original object) \w+ with the name \S+ (not )?found/,
  hook: /(pre|post)-\w+ hooks failed|failed (pre|post)-install|Hook (pre|post)-\w+ \S+ failed|\b(job|pod) \S+ failed|job failed: |Job Failed/,
  timeout:
    /(^|(being set|failed|FAILED|[Ee]rror|occurred|STDERR|with chart \S+):( \*)? )(timed out waiting for the condition|context deadline exceeded|client rate limiter Wait returned|resource (\S+ )?not ready)/,
} as const;

export type StateError = keyof typeof PATTERNS;

const RELEASE_NAMES = [
  /\bsh\.helm\.release\.v1\.([a-z\d.-]+)\.v\d+/,
  /([a-z\d.-]+) has no deployed releases/,
  /\b(?:Release not loaded:|the release named|failed to delete release:) ([a-z\d.-]*[a-z\d])/,
  /\bfailed for release [a-z\d-]+\/([a-z\d.-]*[a-z\d])/,
];

export function stateErrorOf({ text }: Pick<HelmError, 'text'>): StateError | undefined {
  const plain = unquoted(text);
  return (Object.keys(PATTERNS) as StateError[]).find((kind) => PATTERNS[kind].test(plain));
}

/** The `text` of each pasted error of these kinds, for a conclusion's `answers`. */
export function answeredAs(pasted: string | undefined, ...kinds: StateError[]): string[] {
  if (pasted === undefined) return [];
  return parseHelmErrors(pasted)
    .filter((error) => kinds.includes(stateErrorOf(error)!))
    .map(({ text }) => text);
}

export function releaseNamedIn({ text, release }: HelmError): string | undefined {
  return release ?? RELEASE_NAMES.map((pattern) => pattern.exec(unquoted(text))?.[1]).find(Boolean);
}
