import { child, dig, type Json, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';

export interface ConfigName {
  kind: 'ConfigMap' | 'Secret';
  name: string;
}

/** One way in which a container reads a ConfigMap or Secret. */
export interface ConfigUse extends ConfigName {
  container: string;
  /** The kubelet refreshes a `volume`, and never the first two. An `init` container has finished before the pod runs. */
  how: 'env' | 'subPath' | 'volume' | 'init';
  readsKey(key: string): boolean;
}

/** Of a pod or a pod template. */
export function configUses(pod: JsonObject): ConfigUse[] {
  const usesOf = (container: Json): ConfigUse[] => [...envUses(container), ...mountUses(container, pod)];
  return [
    ...listAt(pod, 'spec', 'containers').flatMap(usesOf),
    ...listAt(pod, 'spec', 'initContainers').flatMap((container) =>
      usesOf(container).map((use): ConfigUse => (child(container, 'restartPolicy') ? use : { ...use, how: 'init' })),
    ),
  ];
}

export function isReadOnlyAtStart({ how }: ConfigUse): boolean {
  return how === 'env' || how === 'subPath';
}

/** Whether the workload asks Reloader or Wave to restart it when this object changes. */
export function isRestartedOnChange(workload: JsonObject, { kind, name }: ConfigName, config?: JsonObject): boolean {
  const annotations = {
    ...objectAt(workload, 'spec', 'template', 'metadata', 'annotations'),
    ...objectAt(workload, 'metadata', 'annotations'),
  };
  const own = objectAt(config, 'metadata', 'annotations');
  const prefix = `${kind.toLowerCase()}.reloader.stakater.com`;
  const switches = ['reloader.stakater.com/auto', `${prefix}/auto`, 'wave.pusher.com/update-on-config-change'];
  const named = (textAt(annotations, `${prefix}/reload`) ?? '').split(',').map((each) => each.trim());
  if (own['reloader.stakater.com/ignore'] === 'true') return false;
  return (
    switches.some((key) => annotations[key] === 'true') ||
    // Reloader takes patterns too.
    named.some((each) => each === name || /[*+[|]/.test(each)) ||
    (annotations['reloader.stakater.com/search'] === 'true' && own['reloader.stakater.com/match'] === 'true')
  );
}

function envUses(container: Json): ConfigUse[] {
  const use = { container: textAt(container, 'name') ?? '', how: 'env' } as const;
  const env = listAt(container, 'env');
  const whole = listAt(container, 'envFrom').flatMap((source) =>
    named(child(source, 'configMapRef'), child(source, 'secretRef')).map((config) => ({
      ...config,
      ...use,
      readsKey: (key: string) => !env.some((each) => child(each, 'name') === (textAt(source, 'prefix') ?? '') + key),
    })),
  );
  const single = env.flatMap((variable) => {
    const [configMap, secret] = [
      dig(variable, 'valueFrom', 'configMapKeyRef'),
      dig(variable, 'valueFrom', 'secretKeyRef'),
    ];
    const readsKey = (key: string): boolean => key === child(configMap ?? secret, 'key');
    return named(configMap, secret).map((config) => ({ ...config, ...use, readsKey }));
  });
  return [...whole, ...single];
}

function mountUses(container: Json, pod: JsonObject): ConfigUse[] {
  return listAt(container, 'volumeMounts').flatMap((mount) => {
    const volume = listAt(pod, 'spec', 'volumes').find((each) => child(each, 'name') === child(mount, 'name'));
    const subPath = textAt(mount, 'subPath');
    return [volume, ...listAt(volume, 'projected', 'sources')].flatMap((source) => {
      const [configMap, secret] = [child(source, 'configMap'), child(source, 'secret')];
      const items = listAt(configMap ?? secret, 'items');
      const pathsOf = (key: string): string[] =>
        items.length === 0
          ? [key]
          : items.flatMap((item) => (child(item, 'key') === key && textAt(item, 'path')) || []);
      return named(configMap, secret).map((config) => ({
        ...config,
        container: textAt(container, 'name') ?? '',
        how: subPath ? ('subPath' as const) : ('volume' as const),
        readsKey: (key: string) => pathsOf(key).some((path) => !subPath || `${path}/`.startsWith(`${subPath}/`)),
      }));
    });
  });
}

function named(configMap: Json | undefined, secret: Json | undefined): ConfigName[] {
  const name = textAt(configMap ?? secret, 'name') ?? textAt(secret, 'secretName');
  return name ? [{ kind: configMap ? 'ConfigMap' : 'Secret', name }] : [];
}
