import { KedgeError, refusal } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { formatPath } from '../manifest/field-path.js';
import { getField, setField } from '../manifest/fields.js';
import { isBlank, isObject, type Json, type JsonObject, same } from '../manifest/json.js';
import { editDocument } from './edit-document.js';
import { tryReadDocuments } from './layout.js';
import { withLineEndsOf, withPlainLineEnds } from './line-ends.js';
import { locateValues, type ValuesFile, type ValuesPlace } from './locate-values.js';
import { mergeChange, type WantedValues } from './merge-change.js';
import { disguiseOf, encryptedRefusal, readPlainFile, templateRefusal } from './unfit-files.js';
import { editsBetween } from './value-edits.js';

export interface EditedFile {
  /** The same as before if the file has the change already. */
  text: string;
  place: ValuesPlace;
  warnings: string[];
}

/**
 * The file with a change of values made in it, and every other line as it was. The result is read again as Helm
 * reads it. If anything else differs, it refuses: it never writes a file anew.
 */
export function editValuesFile(file: ValuesFile, change: WantedValues): EditedFile {
  const { name } = file;
  const plain = withPlainLineEnds(file.text);
  const documents = readPlainFile(plain, name);
  const place = locateValues(documents, file);
  const document = documents[place.index] ?? {};
  const held = getField(document, place.path) ?? {};
  const where = place.path.length > 0 ? `${formatPath(place.path)} of ${name}` : name;
  const { value, warnings } =
    typeof held === 'string' && place.path.length > 0
      ? changeText(held, change, where)
      : changeMap(held, change, where);
  if (same(value, held)) return { text: file.text, place, warnings };

  const wanted = setField(document as JsonObject, { path: place.path, value });
  const edited = editDocument(plain, place.index, wanted);
  if (edited === undefined) throw cannotEdit(name);
  const text = withLineEndsOf(file.text, edited);
  assertReadsAs(text, documents.toSpliced(place.index, 1, wanted), name);
  return { text, place, warnings };
}

interface NewValues {
  value: Json;
  warnings: string[];
}

/** Argo CD's `values` is a text that holds YAML. */
function changeText(text: string, change: WantedValues, name: string): NewValues {
  const edited = editValuesFile({ name, text }, change);
  return { value: edited.text, warnings: edited.warnings };
}

function changeMap(held: Json, change: WantedValues, name: string): NewValues {
  if (!isObject(held)) {
    if (disguiseOf(held) === 'ciphertext') throw encryptedRefusal(name, 'as a whole');
    if (disguiseOf(held) === 'placeholder') throw templateRefusal(name, 'it is filled in before Helm reads it');
    throw new KedgeError('invalid-file', `${name} does not hold values: it is not a map.`, {
      hint: "Check `file` and `path` under `repositories` in Kedge's config.",
    });
  }
  const { values, setElsewhere, notRemoved, copied, combined } = mergeChange(held, change, name);
  const warnings = [
    setElsewhere.length > 0 &&
      `The release got ${listOf(setElsewhere)} from somewhere else, such as another file or --set. That may override this file, so change it there too.`,
    copied.length > 0 &&
      `Helm does not merge lists, so this copies all of ${listOf(copied)}. Check that every item belongs in this file.`,
    notRemoved.length > 0 &&
      `The fix removes ${listOf(notRemoved)}, which this file does not hold. If another file or --set gives it, remove it there.`,
    combined.length > 0 &&
      `This file differs from what was deployed in other parts of ${listOf(combined)}. Those stay: check that they go with the fix.`,
  ];
  return { value: values, warnings: warnings.filter((warning) => warning !== false) };
}

function assertReadsAs(text: string, wanted: Json[], name: string): void {
  // A file that has lost its last key holds no document any more.
  const [read, expected] = [tryReadDocuments(text), wanted].map((all) => all?.filter((each) => !isBlank(each)));
  if (same(read, expected)) return;
  const others = read?.length === expected!.length ? read.flatMap((each, at) => editsBetween(expected![at], each)) : [];
  if (others.length === 0 || !text.includes('*')) throw cannotEdit(name);
  throw refusal(
    `The edit would also change ${listOf(others.map(({ path }) => formatPath(path)))} in ${name}, through a YAML anchor.`,
    'Decide whether they should follow, and make the change by hand.',
  );
}

function cannotEdit(name: string): KedgeError {
  return refusal(
    `Kedge found no way to edit ${name} that changes only these values. One may come from a YAML merge (<<).`,
    'Make the change by hand.',
  );
}
