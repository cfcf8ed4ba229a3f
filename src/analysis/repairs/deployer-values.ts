import { attemptSync } from '../../base/errors.js';
import type { SourceChange } from '../../model/finding/source-change.js';
import { fieldsOf } from '../../model/manifest/field-diff.js';
import { formatPath, parsePath, type Path, startsWith } from '../../model/manifest/field-path.js';
import { getField, setField } from '../../model/manifest/fields.js';
import { dig, isObject, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { parseYaml, toYaml } from '../../model/manifest/yaml.js';
import { sourcesIn } from '../../sources/argocd/syncs.js';
import { applicationOf, helmReleaseOf } from '../../sources/releases/reconcilers.js';
import { withoutKey } from '../../sources/values/supplied.js';
import type { AnyScan } from '../drift/scan.js';

type Destination = Pick<SourceChange, 'resource' | 'place' | 'notes'>;

/** Where the release's deployer takes these values. */
export function placeValues(
  values: JsonObject,
  { release, deployer }: Pick<AnyScan, 'release' | 'deployer'>,
): Destination {
  switch (deployer.kind) {
    case 'helm':
      return { place: 'the values that your pipeline deploys', notes: [] };
    case 'terraform':
      return { place: "the values of the release's helm_release in Terraform", notes: [] };
    case 'flux':
      return inHelmRelease(values, helmReleaseOf(release), deployer.helmRelease);
    case 'argocd':
      return inApplication(values, applicationOf(release) ?? {});
    case 'operator': {
      const { apiVersion, kind, name, namespace } = deployer.owner;
      return {
        place: `${namespace}/${kind}/${name}`,
        resource: { ...(apiVersion && { apiVersion }), kind, metadata: { name, namespace }, spec: values },
        notes: ["Operator SDK's Helm operators take the values from spec. Another operator may take them elsewhere."],
      };
    }
  }
}

function inHelmRelease(
  values: JsonObject,
  helmRelease: JsonObject | undefined,
  metadata: JsonObject | undefined,
): Destination {
  const fields = fieldsOf(values).map(formatPath);
  // Flux lets such a reference override even the inline values.
  const notes = listAt(helmRelease, 'spec', 'valuesFrom')
    .filter((from) => fields.includes(textAt(from, 'targetPath') ?? ''))
    .map(
      (from) =>
        `${textAt(from, 'targetPath')} comes from ${textAt(from, 'kind')}/${textAt(from, 'name')} through valuesFrom, which overrides this. Change it there.`,
    );
  const resource = { kind: 'HelmRelease', ...(metadata && { metadata }), spec: { values } };
  return { place: 'the HelmRelease, in Git', resource, notes };
}

function inApplication(values: JsonObject, application: JsonObject): Destination {
  const source = helmSourceOf(application) ?? {};
  const overriding = parametersOf(source).filter(({ path }) => fieldsOf(values).some((each) => startsWith(path, each)));
  const inline = overriding.reduce((rest, { path }) => withoutKey(rest, path), values);
  const parameters = overriding.map(({ name, path }) => ({ name, value: String(getField(values, path)) }));
  // Argo CD ignores the text once there is a valuesObject.
  const usesText = textAt(source, 'helm', 'values') && !dig(source, 'helm', 'valuesObject');
  const helm = {
    ...(Object.keys(inline).length > 0 && (usesText ? { values: toYaml(inline) } : { valuesObject: inline })),
    ...(parameters.length > 0 && { parameters }),
  };
  // A name with an index or an escaped dot is none that Kedge rewrites.
  const others = listAt(source, 'helm', 'parameters')
    .map((parameter) => textAt(parameter, 'name') ?? '')
    .filter((other) => /[[\\]/.test(other) && Object.hasOwn(inline, other.split(/[.[]/)[0]!));
  const { name, namespace } = linkTo(application);
  const { chart, path } = source;
  const spec = dig(application, 'spec', 'sources')
    ? { sources: [{ ...(chart ? { chart } : { path }), helm }] }
    : { source: { helm } };
  return {
    place: `${formatLink(linkTo(application))}, in Git`,
    resource: { kind: 'Application', metadata: { name, namespace }, spec },
    notes: others.map((other) => `The parameter ${other} may override part of this.`),
  };
}

/** The values that an Application holds itself. Those of its valueFiles are in Git. */
export function valuesOfApplication(application: JsonObject): JsonObject {
  const source = helmSourceOf(application) ?? {};
  const [written] = attemptSync(() => parseYaml(textAt(source, 'helm', 'values') ?? '', { name: 'values' })) ?? [];
  const inline = dig(source, 'helm', 'valuesObject') ?? written;
  return parametersOf(source).reduce(setField, isObject(inline) ? inline : {});
}

/** With several, nothing shows which of them renders an object. */
function helmSourceOf(application: JsonObject): JsonObject | undefined {
  const [source, other] = sourcesIn(application.spec).filter(({ helm }) => isObject(helm));
  return other ? undefined : source;
}

function parametersOf(source: JsonObject): { name: string; path: Path; value: string }[] {
  return listAt(objectAt(source, 'helm'), 'parameters').flatMap((parameter) => {
    const [name = '', value = ''] = ['name', 'value'].map((key) => textAt(parameter, key));
    const path = name.includes('\\') ? undefined : attemptSync(() => parsePath(name));
    return path?.every((segment) => typeof segment === 'string') ? [{ name, path, value }] : [];
  });
}
