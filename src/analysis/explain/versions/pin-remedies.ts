import { attempt, KedgeError } from '../../../base/errors.js';
import { commandLine, truncate } from '../../../base/words.js';
import type { Conclusion, Remedy } from '../../../model/finding/finding.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatLink, linkAddress, linkTo } from '../../../model/manifest/link.js';
import { isExact, withoutEquals } from '../../../model/release/versions.js';
import { hasRef } from '../../../sources/flux/source-ref.js';
import { sourceOfTruth } from '../../../sources/helm/deployer.js';
import { describeLastingChange } from '../../../sources/pinning/declared-in.js';
import { type Pin, pinEdits, pinRefusal } from '../../../sources/pinning/pin.js';
import { targetRefusal, versionFieldOf, versionRefusal } from '../../../sources/pinning/version-field.js';
import { lineageOf } from '../observation/flux.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

export type Fix = Pick<Conclusion, 'remedies' | 'advice'>;

/** `pin-source` with this pin, if it would be accepted. */
export function pinSourceRemedies(cluster: string, source: JsonObject, pin: Pin | undefined): Remedy[] {
  if (!pin || pinRefusal(source, pin) || pinEdits(source, pin).length === 0) return [];
  const target = `${cluster}/${linkAddress(linkTo(source))}`;
  const shown = pin.key === 'tag' ? truncate(pin.value, 40) : pin.value.replace(/^.*:/, '').slice(0, 7);
  return [{ runbook: 'pin-source', target, inputs: { [pin.key]: pin.value }, label: `Pin ${pin.key} ${shown}` }];
}

/** `pin-version` with this version, if it would be accepted. */
function pinVersionRemedies(cluster: string, object: JsonObject, path: Path, version: string): Remedy[] {
  if (targetRefusal(object) || versionRefusal(object, path, version) || getField(object, path) === version) return [];
  const target = `${cluster}/${linkAddress(linkTo(object))}`;
  const inputs = { version, field: formatPath(path) };
  return [{ runbook: 'pin-version', target, inputs, label: `Pin version ${truncate(version, 40)}` }];
}

/** How to make this field ask for `wanted`, which may be a range. */
export function fixField(cluster: string, object: JsonObject, path: Path, wanted: string): Fix {
  const [link, field, version] = [linkTo(object), formatPath(path), withoutEquals(wanted)];
  const key = hasRef(object) && (/^spec\.ref\.(tag|commit|digest)$/.exec(field)?.[1] as Pin['key'] | undefined);
  const remedies = key
    ? pinSourceRemedies(cluster, object, { key, value: version })
    : pinVersionRemedies(cluster, object, path, version);
  if (remedies.length > 0) return { remedies, advice: describeLastingChange(object, `${field}: ${version}`) };
  if (getField(object, path) === version)
    return { advice: `${formatLink(link)} already asks for ${version}. Read its status and its controller's log.` };
  const refused = !key && (targetRefusal(object) ?? (isExact(version) && versionRefusal(object, path, version)));
  if (refused) return { advice: `${refused.message} ${refused.hint}` };
  return { advice: `Give ${formatLink(link)} a ${field} that fits ${wanted}, where that resource is declared.` };
}

/** The resource whose spec decides which chart version a release gets, where there is one that can be read. */
export async function versionHolder(seen: Observation, observer: Observer): Promise<JsonObject | undefined> {
  if (seen.deployer.kind === 'operator') {
    const owner = await attempt(observer.reader.get(seen.deployer.owner));
    return owner instanceof KedgeError ? undefined : owner;
  }
  const own = (await lineageOf(seen, observer))?.deliveries[0];
  return own?.source && hasRef(own.source) ? own.source : (own?.chart ?? own?.applier);
}

/** How to get a release to `wanted`, by way of whoever drives it. */
export function fixRelease(seen: Observation, holder: JsonObject | undefined, wanted: string): Fix {
  const { release, deployer } = seen;
  const field = holder && versionFieldOf(holder);
  if (holder && field) return fixField(release.clusterName, holder, field, wanted);
  if (holder && linkTo(holder).kind === 'OCIRepository')
    return fixField(release.clusterName, holder, ['spec', 'ref', 'tag'], wanted.replace('+', '_'));
  if (holder && hasRef(holder))
    return { advice: `Run pin-source on ${formatLink(linkTo(holder))} with the tag whose chart is ${wanted}.` };
  switch (deployer.kind) {
    case 'flux':
    case 'argocd':
      return { advice: `Ask for ${wanted} in ${sourceOfTruth(deployer)}.` };
    case 'operator':
      return {
        advice: `Ask for ${wanted} in ${formatLink(deployer.owner)}. If it has no such field, the chart is built into the operator: run the operator version that has it.`,
      };
    case 'terraform':
      return { advice: `Set version = "${wanted}" on its helm_release in Terraform, and apply.` };
    case 'helm': {
      const upgrade = ['helm', 'upgrade', release.name, 'CHART', '-n', release.namespace, '--version', wanted];
      return {
        advice: `Deploy ${wanted} with the pipeline's values, and pin it in the pipeline too: ${commandLine(upgrade)}`,
      };
    }
  }
}
