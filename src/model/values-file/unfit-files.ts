import { KedgeError, refusal } from '../../base/errors.js';
import { child, type Json, type Value } from '../manifest/json.js';
import { readDocuments } from './layout.js';

const ENCRYPTED: [tool: string, sign: RegExp][] = [
  ['git-crypt', /^\0GITCRYPT/],
  ['Ansible Vault', /^\$ANSIBLE_VAULT;/],
  ['age', /^(?:age-encryption\.org\/|-----BEGIN AGE ENCRYPTED FILE-----)/],
  ['PGP', /^-----BEGIN PGP MESSAGE-----/],
  ['OpenSSL or transcrypt', /^(?:U2FsdGVkX1|Salted__)/],
  ['strongbox', /^# STRONGBOX ENCRYPTED RESOURCE/],
];
const TEMPLATE_NAME = /\.(?:gotmpl|tmpl|tpl|tftpl|j2|jinja2?)(?:\.ya?ml)?$/;
/** Outside quotes and comments: a line, an item or a value that begins with a template's action. */
const TEMPLATE_ACTION = /^[ \t-]*(?:[^\s#"'][^\n#"']*?:[ \t]+)?(?:\{\{|\{%|%\{|\$\{|<%)/m;
const PLACEHOLDER =
  /\{\{|\{%|<%|\$\{|\$\(|#\{|^\$[A-Z_]+$|\$[A-Z][A-Z_]{2}|ref\+[a-z\d]+:\/\/|<path:|^vault:|^__\w+__$/;
const CIPHERTEXT = /^(?:ENC\[|\$ANSIBLE_VAULT;|-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED))/;

export function encryptedRefusal(name: string, how: string): KedgeError {
  return refusal(`${name} is encrypted ${how}, so Kedge cannot edit it.`, 'Decrypt it, and make the change by hand.');
}

export function templateRefusal(name: string, how: string): KedgeError {
  return refusal(`${name} is a template: ${how}.`, 'Make the change by hand, in the template or in what fills it in.');
}

/** The documents of a file that is plain YAML. Any other file is refused, with what it is. */
export function readPlainFile(text: string, name: string): Json[] {
  if (text.startsWith('version https://git-lfs.github.com/spec/'))
    throw refusal(`${name} is stored with Git LFS, so Kedge cannot edit it.`, 'Make the change by hand.');
  const [tool] = ENCRYPTED.find(([, sign]) => sign.test(text)) ?? [];
  if (tool) throw encryptedRefusal(name, `with ${tool}`);
  if (/[\0\ufffd]/.test(text))
    throw refusal(`${name} is not text in UTF-8. It may be encrypted, or in UTF-16.`, 'Make the change by hand.');
  if (TEMPLATE_NAME.test(name)) throw templateRefusal(name, 'its name says so');
  const documents = readUnlessTemplate(text, name);
  if (documents.some((document) => child(child(document, 'sops'), 'mac') !== undefined))
    throw encryptedRefusal(name, 'with SOPS');
  return documents;
}

/** Charts fill in `{{ }}` within their values, so that alone makes no template of a file that is valid YAML. */
function readUnlessTemplate(text: string, name: string): Json[] {
  try {
    return readDocuments(text, name);
  } catch (error) {
    const action = error instanceof KedgeError && TEMPLATE_ACTION.exec(text);
    if (!action) throw error;
    throw templateRefusal(
      name,
      `line ${text.slice(0, action.index).split('\n').length} is filled in before Helm reads it`,
    );
  }
}

/** Why a text in the file may differ from what the release was given, though nobody has changed the file. */
export function disguiseOf(value: Value): 'placeholder' | 'ciphertext' | undefined {
  if (typeof value !== 'string') return undefined;
  return CIPHERTEXT.test(value) ? 'ciphertext' : PLACEHOLDER.test(value) ? 'placeholder' : undefined;
}
