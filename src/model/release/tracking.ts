import { type JsonObject, listAt, textAt } from '../manifest/json.js';
import { linkTo } from '../manifest/link.js';

export const ARGOCD_MANAGER = 'argocd-controller';

/** An Application as its objects name it. They give its namespace only where that is not Argo CD's own. */
export interface ApplicationName {
  name: string;
  namespace?: string;
}

/** The Application that Argo CD has marked this object with. */
export function trackedBy(live: JsonObject): ApplicationName | undefined {
  const { group, kind, name } = linkTo(live);
  const metadata = (section: string, key: string): string | undefined => textAt(live, 'metadata', section, key);
  const id = metadata('annotations', 'argocd.argoproj.io/tracking-id');
  const [instance, type, place] = id?.split(/:(.*?):(.*)/) ?? [];
  // Controllers copy annotations to what they make, so the mark counts only on the object that it names.
  if (id !== undefined && (type !== `${group}/${kind}` || !place?.endsWith(`/${name}`))) return undefined;
  // Before version 3, Argo CD tracked by a label that many charts set too.
  const isSynced = listAt(live, 'metadata', 'managedFields').some(
    (entry) => textAt(entry, 'manager') === ARGOCD_MANAGER,
  );
  const label = metadata('labels', 'argocd.argoproj.io/instance') ?? metadata('labels', 'app.kubernetes.io/instance');
  const [application, namespace] = (instance ?? (isSynced ? label : undefined))?.split('_').reverse() ?? [];
  return application ? { name: application, namespace } : undefined;
}
