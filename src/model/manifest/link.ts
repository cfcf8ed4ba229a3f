import type { JsonObject } from './json.js';
import { groupOf, refOf } from './object-ref.js';

/** An object as another one names it: without an API version. */
export interface Link {
  group: string;
  kind: string;
  namespace: string;
  name: string;
}

export function linkTo(object: JsonObject): Link {
  const { apiVersion, kind, namespace = '', name } = refOf(object);
  return { group: groupOf(apiVersion), kind, namespace, name };
}

export function formatLink({ namespace, kind, name }: Link): string {
  return [namespace, kind, name].filter(Boolean).join('/');
}

/** Tells it from every other object, and is what a runbook with `target: object` takes after the cluster. */
export function linkAddress({ group, kind, ...place }: Link): string {
  return formatLink({ ...place, group, kind: group ? `${kind}.${group}` : kind });
}

export function isSameLink(a: Link, b: Link): boolean {
  return linkAddress(a) === linkAddress(b);
}
