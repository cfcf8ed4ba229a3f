import { remember } from '../../base/collections.js';
import { hasCode } from '../../base/errors.js';
import { ExpiringCache } from '../../base/expiring-cache.js';
import { type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import { Shape } from '../../model/schema/shape.js';
import type { ApiClient } from './api-client.js';
import { apiPath, type Resource } from './discovery.js';

type Shapes = Map<string, Shape>;

const KEEP_MS = 300_000;
/** A release can upgrade its own CRDs, so their schemas are kept only for about one scan. */
const KEEP_CUSTOM_MS = 2000;

/** The schemas that a cluster publishes. Any authenticated account may read them. */
export class Schemas {
  private readonly documents = new ExpiringCache<Shapes>();
  private readonly builtInVersions = new Set<string>();

  constructor(private readonly client: ApiClient) {}

  async shapeOf(resource: Resource): Promise<Shape> {
    const key = `${resource.apiVersion}/${resource.kind}`;
    const maxAgeMs = this.builtInVersions.has(resource.apiVersion) ? KEEP_MS : KEEP_CUSTOM_MS;
    const published = (await this.load(`/openapi/v3${apiPath(resource.apiVersion)}`, maxAgeMs)).get(key);
    if (published?.builtIn) this.builtInVersions.add(resource.apiVersion);
    // A new CRD is published a moment late, and clusters before 1.24 have only OpenAPI v2.
    return (
      published ??
      (await this.fromDefinition(resource)) ??
      (await this.load('/openapi/v2', KEEP_MS)).get(key) ??
      Shape.unknown
    );
  }

  private load(path: string, maxAgeMs: number): Promise<Shapes> {
    return this.documents.get(path, maxAgeMs, async () => {
      const document = await this.optional(path);
      const definitions = document.definitions
        ? objectAt(document, 'definitions')
        : objectAt(document, 'components', 'schemas');
      const shapes: Shapes = new Map();
      for (const [name, definition] of Object.entries(definitions)) {
        for (const served of listAt(definition, 'x-kubernetes-group-version-kind')) {
          const key = ['group', 'version', 'kind']
            .map((part) => textAt(served, part))
            .filter(Boolean)
            .join('/');
          remember(shapes, key, () => new Shape({ $ref: name }, definitions, false));
        }
      }
      return shapes;
    });
  }

  private async fromDefinition({ apiVersion, plural }: Resource): Promise<Shape | undefined> {
    const group = groupOf(apiVersion);
    if (!group.includes('.')) return undefined;
    const definition = await this.optional(
      `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`,
    );
    const version = listAt(definition, 'spec', 'versions').find(
      (entry) => `${group}/${textAt(entry, 'name')}` === apiVersion,
    );
    if (!version) return undefined;
    const schema = objectAt(version, 'schema', 'openAPIV3Schema');
    return new Shape({ ...schema, properties: { ...objectAt(schema, 'properties'), metadata: {} } }, {}, false);
  }

  private optional(path: string): Promise<JsonObject> {
    return this.client.request({ path }).catch((error: unknown) => {
      if (hasCode(error, 'not-found') || (hasCode(error, 'forbidden') && path !== '/openapi/v2')) return {};
      throw error;
    });
  }
}
