import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import pLimit from 'p-limit';

/** `scripts/faults` names a file for the outcomes. Without one, only a seeded subset runs. */
const tallyFile = process.env.KEDGE_FAULTS_TALLY;
const seed = process.env.KEDGE_FAULTS_SEED ?? '1';

export const isFull = tallyFile !== undefined;

/** In [0, 1), and the same for one seed and name. */
export function chance(name) {
  return createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE() / 2 ** 32;
}

/** Every case in the full matrix. Otherwise `count` of them, spread over the values that `by` gives. */
export function subset(cases, count, by = ({ runbook }) => runbook) {
  if (isFull) return cases;
  const shuffled = cases.toSorted((a, b) => chance(a.name) - chance(b.name));
  const turn = (each) => shuffled.filter((other) => by(other) === by(each)).indexOf(each);
  return shuffled.toSorted((a, b) => turn(a) - turn(b)).slice(0, count);
}

export function tally(family, outcome, count = 1) {
  if (isFull) appendFileSync(tallyFile, `${family}\t${outcome}\n`.repeat(count));
}

/** Tries every case, tallies the outcome that each gives, and then fails if any did. */
export async function tryAll(family, cases, atOnce, play) {
  if (cases.length === 0) throw new Error('There are no cases');
  const familyOf = typeof family === 'string' ? () => family : family;
  const failures = [];
  const limit = pLimit(atOnce);
  const tryOne = async (each) => {
    try {
      tally(familyOf(each), await play(each));
    } catch (error) {
      tally(familyOf(each), 'FAILED');
      error.message = `${each.name}: ${error.message}`;
      failures.push(error);
      // The full matrix is too long to wait for its end.
      if (isFull) console.error(error.message);
    }
  };
  await Promise.all(cases.map((each) => limit(tryOne, each)));
  if (failures.length > 0) throw new AggregateError(failures, `${failures.length} of ${cases.length} cases failed`);
}

/** As many as one worker executes at once, so that one fault can strike them all. */
export function batchesOf(cases, size = 8) {
  return Array.from({ length: Math.ceil(cases.length / size) }, (_, index) =>
    cases.slice(index * size, (index + 1) * size),
  );
}
