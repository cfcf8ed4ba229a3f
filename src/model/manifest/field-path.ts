import { KedgeError } from '../../base/errors.js';

/** Picks a list item by some of its fields: `[name=web]`. */
export type Selector = Readonly<Record<string, string>>;
export type Segment = string | number | Selector;
export type Path = readonly Segment[];

const BARE_KEY = /^[\w$*-]+$/;
const BARE_VALUE = /^[\w./:@*-]+$/;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
const PAIR = String.raw`\s*([\w-]+)\s*=\s*(${QUOTED}|[^,\]"']*)`;
const SEGMENT = new RegExp(
  String.raw`\.?([^.[\]\s"']+)|\.?\[(?:(\d+)|(${QUOTED}|[^\]="']+)|(${PAIR}(?:,${PAIR})*))\]`,
  'y',
);

export function formatPath(path: Path): string {
  return path
    .map((segment, index) => {
      if (typeof segment === 'number') return `[${segment}]`;
      if (typeof segment === 'string') {
        return BARE_KEY.test(segment) ? `${index > 0 ? '.' : ''}${segment}` : `[${JSON.stringify(segment)}]`;
      }
      const pairs = Object.entries(segment).map(
        ([key, value]) => `${key}=${BARE_VALUE.test(value) ? value : JSON.stringify(value)}`,
      );
      return `[${pairs.join(',')}]`;
    })
    .join('');
}

/** Reads what `formatPath` prints, also once a shell has eaten the quotes of `["a.b/c"]`. */
export function parsePath(text: string): Path {
  const invalid = (position: number): KedgeError =>
    new KedgeError('usage', `"${text}" is not a field path: the mistake is at character ${position + 1}.`, {
      hint: 'Write it like spec.template.spec.containers[name=web].image or metadata.annotations["a.b/c"].',
    });
  const path: Segment[] = [];
  for (let position = 0; position < text.length || path.length === 0; position = SEGMENT.lastIndex) {
    SEGMENT.lastIndex = position;
    const [match, key, index, bracketed, pairs] = SEGMENT.exec(text) ?? [];
    if (match === undefined) throw invalid(position);
    try {
      path.push(key ?? (index ? Number(index) : bracketed ? unquote(bracketed) : parseSelector(pairs!)));
    } catch {
      throw invalid(position);
    }
  }
  return path;
}

export function isSelector(segment: Segment | undefined): segment is Selector {
  return typeof segment === 'object';
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((segment, index) => isSameSegment(segment, path[index]!));
}

/** From its first segment alone to all of it. */
export function prefixesOf(path: Path): Path[] {
  return path.map((_, depth) => path.slice(0, depth + 1));
}

function isSameSegment(a: Segment, b: Segment): boolean {
  return a === b || (isSelector(a) && isSelector(b) && formatPath([a]) === formatPath([b]));
}

/** The last map key of a path: `image` in `containers[name=web].image`, `env` in `env[name=A]`. */
export function lastKey(path: Path): string {
  return path.findLast((segment) => typeof segment === 'string') ?? '';
}

function parseSelector(pairs: string): Selector {
  return Object.fromEntries([...pairs.matchAll(new RegExp(PAIR, 'g'))].map(([, key, value]) => [key, unquote(value!)]));
}

function unquote(text: string): string {
  if (text.startsWith('"')) return JSON.parse(text) as string;
  return text.startsWith("'") ? text.slice(1, -1) : text.trim();
}
