import { harmCodes } from './harm.js';

/** What each of preflight's finding codes means, for the reference. */
export const preflightCodes: Record<string, string> = {
  'stuck-pending': 'The newest revision is pending, so Helm refuses to start.',
  'removed-api': 'The record, the new manifest or a hook uses an API version that the cluster does not serve.',
  'not-adoptable': "An object that is new to the release exists without the release's ownership marks.",
  'ownership-conflict': 'Another manager owns a field to which a server-side upgrade gives another value.',
  'immutable-field': 'The new manifest changes a field that the server does not let change.',
  'object-rejected': 'The server rejects an object for another reason: validation, admission or a quota.',
  'force-replace':
    'With --force-replace: force fails on an object, silently drops or resets fields, or meets a server-side release.',
  'field-dropped': 'The upgrade drops a load-bearing field, or deletes an object that holds data or an address.',
  'live-drift': 'The upgrade undoes a change that someone made to a live object.',
  ...harmCodes,
};
