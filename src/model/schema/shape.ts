import type { Path } from '../manifest/field-path.js';
import { child, isObject, type JsonObject, listAt, objectAt, textAt, type Value } from '../manifest/json.js';

const BUILT_IN = /^io\.k8s\.(api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;

/** What the cluster's OpenAPI schema says about one place in an object. */
export class Shape {
  static readonly unknown: Shape = new Shape({}, {}, false);

  /** The Go type's name, such as `Probe`, where the schema refers to one. */
  readonly typeName: string;
  /** Whether the place lies in a built-in type, which the server reads into Go structs. */
  readonly builtIn: boolean;
  private readonly schema: JsonObject;
  private readonly children = new Map<string, Shape>();
  private itemShape: Shape | undefined;

  constructor(
    site: Value,
    private readonly definitions: JsonObject,
    withinBuiltIn: boolean,
  ) {
    const reference = (textAt(site, '$ref') ?? textAt(listAt(site, 'allOf')[0], '$ref'))?.split('/').at(-1) ?? '';
    const target = child(definitions, reference);
    this.schema = { ...(isObject(target) && target), ...(isObject(site) && site) };
    this.typeName = reference.split('.').at(-1)!;
    this.builtIn = withinBuiltIn || BUILT_IN.test(reference);
  }

  field(key: string): Shape {
    const property = child(this.schema.properties, key);
    // All the keys of a map share one shape.
    const slot = property === undefined ? '' : key;
    let shape = this.children.get(slot);
    if (!shape) {
      shape = new Shape(property ?? this.schema.additionalProperties, this.definitions, this.builtIn);
      this.children.set(slot, shape);
    }
    return shape;
  }

  at(path: Path): Shape {
    return path.reduce<Shape>(
      (shape, segment) => (typeof segment === 'string' ? shape.field(segment) : shape.item),
      this,
    );
  }

  get item(): Shape {
    return (this.itemShape ??= new Shape(this.schema.items, this.definitions, this.builtIn));
  }

  get default(): Value {
    return this.schema.default;
  }

  get isKnown(): boolean {
    return Object.keys(this.schema).length > 0;
  }

  /** Free keys, as in labels, and not fixed fields. */
  get isMap(): boolean {
    return Boolean(this.schema.additionalProperties);
  }

  get isBytes(): boolean {
    return this.schema.format === 'byte';
  }

  /** CRDs have no quantity type: generators write an int-or-string with the quantity pattern. */
  get isQuantity(): boolean {
    return this.typeName === 'Quantity' || (textAt(this.schema, 'pattern')?.includes('[KMGTPE]i') ?? false);
  }

  get listKeys(): string[] | undefined {
    const keys = listAt(this.schema, 'x-kubernetes-list-map-keys').map(String);
    const mergeKey = textAt(this.schema, 'x-kubernetes-patch-merge-key');
    return keys.length > 0 ? keys : mergeKey ? [mergeKey] : undefined;
  }

  /** Whether `path` leads to a field by which its list tells items apart, such as a port's number. */
  isItemKey(path: Path): boolean {
    const key = path.at(-1);
    return typeof key === 'string' && (this.at(path.slice(0, -2)).listKeys?.includes(key) ?? false);
  }

  get isSet(): boolean {
    return this.schema['x-kubernetes-list-type'] === 'set';
  }

  /** Whether a strategic merge patch merges this list, and does not replace it. */
  get isMergedList(): boolean {
    return textAt(this.schema, 'x-kubernetes-patch-strategy')?.includes('merge') ?? false;
  }

  /** The field by which a strategic merge patch matches this list's items. */
  get mergeKey(): string | undefined {
    return textAt(this.schema, 'x-kubernetes-patch-merge-key');
  }

  /** Whether a strategic merge patch clears the fields that it does not name, here or in this list's items. */
  get retainsKeys(): boolean {
    return textAt(this.schema, 'x-kubernetes-patch-strategy')?.includes('retainKeys') ?? false;
  }

  get fieldNames(): string[] {
    return Object.keys(objectAt(this.schema, 'properties'));
  }

  /** Whether a CEL rule limits how the field may change. */
  get comparesWithOldValue(): boolean {
    return listAt(this.schema, 'x-kubernetes-validations').some((each) => textAt(each, 'rule')?.includes('oldSelf'));
  }

  get requiredKeys(): string[] {
    return listAt(this.schema, 'required').map(String);
  }

  /** Whether server-side apply treats this list as one value, with one owner. */
  get isAtomicList(): boolean {
    const type = this.schema['x-kubernetes-list-type'];
    return type === undefined ? !this.isMergedList : type === 'atomic';
  }

  get isAtomicMap(): boolean {
    return this.schema['x-kubernetes-map-type'] === 'atomic';
  }

  /** Whether the server discards this key because the schema does not know it. */
  prunes(key: string): boolean {
    const { properties, 'x-kubernetes-preserve-unknown-fields': preserves } = this.schema;
    if (this.isMap || preserves === true || (this.builtIn ? !properties : this.schema.type !== 'object')) return false;
    return child(properties, key) === undefined;
  }
}
