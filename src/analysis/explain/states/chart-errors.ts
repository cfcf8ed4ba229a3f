import { type Meaning, type ErrorReading, stoppedBy } from './meaning.js';

const chart = (what: string, cause: string, advice: string): Meaning => stoppedBy('chart-error', what, cause, advice);
const usage = (what: string, cause: string, advice: string): Meaning => stoppedBy('helm-usage', what, cause, advice);

const FETCHING =
  '(?:failed to fetch|failed to download|could not download|not a valid chart repository|failed to perform|failed to do request|failed to authorize|oci://|/v2/)';
const whileFetching = (words: string): RegExp => new RegExp(`${FETCHING}.*(?:${words})`, 'i');

/** Helm's errors about finding, fetching and loading a chart. The first match wins. */
export const chartErrors: readonly ErrorReading[] = [
  [
    /missing in charts\/ directory: ([\w-]+(?:, [\w-]+)*)/,
    ([, names]) =>
      chart(
        `the chart lacks its dependency ${names}`,
        'Chart.yaml lists it, but it is not in the charts/ folder, which is usually not in Git.',
        'Run helm dependency build before the deploy, or add --dependency-update.',
      ),
  ],
  [
    /lock file \(\S+\) is out of sync/,
    () =>
      chart(
        "the chart's lock file is out of date",
        'The dependencies in Chart.yaml changed after the lock file was written.',
        'Run helm dependency update, and commit the lock file.',
      ),
  ],
  [
    /chart requires kubeVersion: (.+?) which is incompatible with Kubernetes (v?[\w.+-]*\w)/,
    ([, range, version]) =>
      chart(
        `the chart is not meant for Kubernetes ${version}`,
        `Its Chart.yaml asks for kubeVersion ${range}.${
          version!.includes('-') && !range!.includes('-0')
            ? " A provider's suffix makes the version a pre-release, which a range matches only if it ends in -0."
            : ''
        }`,
        "Use a chart version that supports this cluster, or correct its kubeVersion. If that is not the cluster's version, Helm rendered without it: pass --kube-version.",
      ),
  ],
  [
    /chart (\S+) (?:matching (.*?) ?not found in (\S+) index|version (\S+) not found in (\S+))|no chart version found for (\S*\w)/,
    ([, name, wanted, index, exact, url, both]) =>
      chart(
        `chart ${both ?? [name, wanted ?? exact].filter(Boolean).join(' ')} was not found`,
        `The index of ${index ?? url ?? 'the repository'} that Helm has does not list it. The index is stale, or the version was never published or has been removed.`,
        'Run helm repo update, and list what there is with helm search repo --versions. A pre-release needs --devel or its exact version.',
      ),
  ],
  [
    /\brepo (\S+) not found|no repository definition for (\S*\w)|no cached repo(?:sitory for \S+)? found/,
    ([, name, url]) =>
      chart(
        `it does not know the chart repository${(name ?? url) ? ` ${name ?? url}` : ''}`,
        'The repository was never added or updated on that machine, as on a fresh CI runner. Helm also reads a folder that does not exist as repository/chart.',
        'Run helm repo add and helm repo update first. If you mean a local chart, check the working directory.',
      ),
  ],
  [
    whileFetching('\\b429\\b|toomanyrequests'),
    () =>
      chart(
        'the registry is limiting its requests',
        'Too many pulls came from this address or account.',
        'Log in with helm registry login, use a mirror, or wait and deploy again.',
      ),
  ],
  [
    whileFetching('\\b40[13]\\b|unauthorized|denied|credential not found|authentication required'),
    () =>
      chart(
        'the registry or repository refused to give it the chart',
        'Helm has no valid login there. Tokens of cloud registries expire within hours, and some registries answer in this way for a chart that does not exist.',
        "Run helm registry login for an OCI registry, or give helm repo add a user name and password. Check the chart's address too.",
      ),
  ],
  [
    whileFetching('x509|tls: |HTTP response to HTTPS'),
    () =>
      chart(
        'it could not make a trusted connection to the chart repository',
        "The repository's certificate is not trusted on that machine, or the repository does not speak HTTPS.",
        'Give Helm the certificate authority with --ca-file. Use --plain-http only for a registry that has no TLS.',
      ),
  ],
  [
    whileFetching('no such host|connection re|timeout|deadline exceeded|\\b50[0234]\\b|EOF'),
    () =>
      chart(
        'the chart repository did not answer',
        'The repository is down, or that machine cannot reach it.',
        'Check its address, and DNS and the proxy on that machine. Then deploy again.',
      ),
  ],
  [
    new RegExp(
      `${FETCHING}.*(?:\\b404\\b|not found|manifest unknown)|failed to download|not a valid chart repository|unable to locate any tags|could not locate a version matching|chart \\S+ not found in`,
      'i',
    ),
    () =>
      chart(
        'it could not fetch the chart',
        'Most often the address, name or version is wrong, or the chart has moved or been removed.',
        'Check them with helm show chart, after helm repo update. With --debug, Helm gives the reason.',
      ),
  ],
  [
    /\bpath (\S+) not found|non-absolute URLs should be in form of \S+ got: (\S+)|Chart\.yaml file is missing|unable to detect chart at/,
    ([, path, name]) =>
      chart(
        `there is no chart at ${path ?? name ?? 'that path'}`,
        'The folder does not exist or has no Chart.yaml, or .helmignore hides that file.',
        'Check the path and the working directory. A chart from a repository is written as repository/chart.',
      ),
  ],
  [
    /chart file (\S+) is larger than the maximum|decompressed chart is larger than the maximum/,
    ([, file]) =>
      chart(
        `${file ?? 'the chart'} is too large to load`,
        "Helm loads every file in the chart's folder.",
        'List what the chart does not need in .helmignore, such as archives and .git.',
      ),
  ],
  [
    /library charts are not installable|validation: (chart\.metadata\S* .{0,80})|cannot load Chart\.yaml/,
    ([all, complaint]) =>
      chart(
        'its Chart.yaml cannot be deployed',
        `Helm says: ${complaint ?? all}.`,
        'Correct it, and check with helm lint.',
      ),
  ],
  [
    /invalid release name|release name is invalid|release name .* exceeds max length/i,
    () =>
      usage(
        'the release name is not valid',
        'A name has at most 53 characters: lower-case letters, digits, hyphens and dots. A name made from a branch often breaks that.',
        'Shorten it and make it lower case. If the name is right, check that no argument before it is empty.',
      ),
  ],
  [
    /unknown (?:shorthand )?flag: (\S+)/,
    ([, flag]) =>
      usage(
        `it does not know the flag ${flag}`,
        'The flag is mistyped, or belongs to another version of Helm.',
        'Compare helm version on that machine with the one that the pipeline was written for.',
      ),
  ],
  [
    /invalid argument (\S*) for (\S+) flag/,
    ([, , flag]) =>
      usage(
        `it cannot use the value of ${flag}`,
        flag === '--post-renderer'
          ? 'Helm 3 takes the path of a program there, and Helm 4 the name of an installed plugin.'
          : 'The value has the wrong form. A duration needs its unit, as in 300s or 5m.',
        'Correct the flag, and deploy again.',
      ),
  ],
  [
    /helm \w+ requires (?:at least )?\d arguments?|expected at most two arguments|must either provide a name or specify --generate-name/,
    () =>
      usage(
        'it was given too few or too many arguments',
        'Most often a variable in the command is empty, or holds a space.',
        'Print the command as it is run, and put its variables in quotes.',
      ),
  ],
  [
    /unknown command (\S+) for helm/,
    ([, name]) =>
      usage(
        `it has no command ${name}`,
        'That is a plugin which is not installed on that machine, or a command of another version of Helm.',
        'Check helm plugin list and helm version there.',
      ),
  ],
  [
    /error while running (?:post render|command)|post-renderer .* (?:failed|produced empty output)/,
    () =>
      usage(
        'its post-renderer failed',
        'The program that edits the rendered manifest, often Kustomize, gave an error.',
        'Run helm template with the same post-renderer to see all of its output.',
      ),
  ],
];
