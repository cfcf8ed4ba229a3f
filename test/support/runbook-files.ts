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
