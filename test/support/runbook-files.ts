import { writeConfig } from '../../lab/bot.js';
import { runbookText } from './files.js';
import { lab } from './lab.js';

/** The environment of a team whose own runbooks have these bodies, by name. */
export async function teamWith(bodies, config = {}) {
  const files = Object.fromEntries(
    Object.entries(bodies).map(([name, body]) => [`${name}.yaml`, runbookText(name, body)]),
  );
  return { KEDGE_CONFIG: await writeConfig(lab, { version: 1, runbookFolders: [await lab.folder(files)], ...config }) };
}

/** Writes one field, and then waits half an hour for another that never comes. */
export const slowRunbook = `schemaVersion: 1
name: slow
version: 1.0.0
summary: Waits in vain
whenToUse: In a test.
risks: None.
byHand: kubectl edit
steps:
  - action: patch
    with: {object: ConfigMap/settings, field: data.note, value: written}
  - action: wait
    with: {object: ConfigMap/settings, field: data.never, timeout: 30m}
`;
