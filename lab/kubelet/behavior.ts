import type { V1Container } from '@kubernetes/client-node';

/** Each word, with the number that it takes when none follows it. */
const words = {
  /** The registry has no such tag. */
  missing: 0,
  /** The registry refuses the pull. */
  denied: 0,
  /** The pull takes this many seconds. */
  slow: 3600,
  /** Exits at once with this code. */
  crash: 1,
  /** Is killed at its memory limit. */
  oom: 0,
  /** Fails its readiness probe for this many seconds. */
  unready: 86_400,
  /** Fails its liveness probe, and is restarted. */
  unhealthy: 0,
  /** As a Job's container or an init container, works for this many seconds. */
  busy: 3600,
  /** Takes this many seconds to stop, or else the pod's whole grace period. */
  linger: 86_400,
};

export type Behavior = Partial<typeof words>;

/**
 * No container runs, so words in the image's tag say what it would do: `web:crash`, `web:2.0-crash-3`, `db:busy-2-linger`.
 * The variable `LAB_BEHAVIOR` takes the same words, for a container that is broken by its settings.
 */
export function behaviorOf({ image = '', env }: V1Container): Behavior {
  const tag = /:([^:/]+)$/.exec(image)?.[1] ?? '';
  const parts = (env?.find(({ name }) => name === 'LAB_BEHAVIOR')?.value ?? tag).split('-');
  return Object.fromEntries(
    Object.entries(words)
      .filter(([word]) => parts.includes(word))
      .map(([word, usual]) => {
        const next = parts[parts.indexOf(word) + 1] ?? '';
        return [word, /^\d+$/.test(next) ? Number(next) : usual];
      }),
  );
}

/** The image's name as the container runtime writes it. */
export function fullImageName(image: string): string {
  const [first = '', ...rest] = image.split('/');
  if (rest.length === 0) return `docker.io/library/${image}`;
  return /[.:]/.test(first) ? image : `docker.io/${image}`;
}

/** Only the commonest mistakes: capitals in the repository, and an empty tag. */
export function imageNameError(image: string): string | undefined {
  const repository = fullImageName(image).replace(/^[^/]*\/|[:@][^/]*$/g, '');
  if (!/[A-Z]/.test(repository) && !image.endsWith(':')) return undefined;
  return `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format`;
}

export function pullError({ missing, denied }: Behavior, image: string): string | undefined {
  const name = fullImageName(image);
  const failed = `failed to pull and unpack image "${name}": failed to resolve reference "${name}"`;
  if (missing !== undefined) return `rpc error: code = NotFound desc = ${failed}: ${name}: not found`;
  if (denied === undefined) return undefined;
  return `${failed}: pull access denied, repository does not exist or may require authorization: server message: insufficient_scope: authorization failed`;
}
