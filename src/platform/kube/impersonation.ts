import type { OutgoingHttpHeaders } from 'node:http';
import { KedgeError } from '../../base/errors.js';
import { isObject, type JsonObject, type Value } from '../../model/manifest/json.js';

/** Whom a kubeconfig's user acts as. */
export interface Impersonation {
  user: string;
  uid: string;
  groups: string[];
  extra: [key: string, values: string[]][];
}

/** Refuses what kubectl refuses: to leave a part out would act with other rights than were meant. */
export function readImpersonation(entry: JsonObject, name: string): Impersonation | undefined {
  const refuse = (problem: string): never => {
    throw new KedgeError('invalid-file', `User "${name}" of the kubeconfig ${problem}.`, {
      hint: 'Correct it there. kubectl refuses it too.',
    });
  };
  const text = (value: Value, key: string): string =>
    typeof value === 'string' ? value : refuse(`is invalid: ${key} must be text, in quotes`);
  const texts = (value: Value, key: string): string[] =>
    Array.isArray(value) && value.every((item) => typeof item === 'string')
      ? value
      : refuse(`is invalid: ${key} must be a list of texts`);
  const user = text(entry.as ?? '', 'as');
  const uid = text(entry['as-uid'] ?? '', 'as-uid');
  const groups = texts(entry['as-groups'] ?? [], 'as-groups');
  const fields = entry['as-user-extra'] ?? {};
  const extra = Object.entries(isObject(fields) ? fields : refuse('is invalid: as-user-extra must be a map')).map(
    ([key, values]): [string, string[]] => [key, texts(values ?? [], `as-user-extra.${key}`)],
  );
  if (user) return { user, uid, groups, extra };
  const parts = { 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra };
  const stray = Object.entries(parts).find(([, { length }]) => length > 0);
  return stray && refuse(`sets ${stray[0]} but not as, which names the user to act as`);
}

export function impersonationHeaders({ user, uid, groups, extra }: Impersonation): OutgoingHttpHeaders {
  const headers: Record<string, string[]> = {};
  const add = (name: string, values: string[]): void => {
    // Node sends each character as one byte, and the server reads UTF-8.
    for (const value of values) (headers[name.toLowerCase()] ??= []).push(Buffer.from(value).toString('latin1'));
  };
  add('impersonate-user', [user]);
  add('impersonate-uid', uid ? [uid] : []);
  add('impersonate-group', groups);
  for (const [key, values] of extra)
    add(`impersonate-extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')}`, values);
  return headers;
}
