import type { ASTNode } from '@marcbachmann/cel-js';

/** Characters and items. The library has no such limit, and a few doublings of a text would end the process. */
const MOST_BUILT = 4_000_000;
const BUILDERS = ['+', 'call', 'rcall', 'list', 'map'];

type Evaluate = (
  evaluator: { run(node: ASTNode, context: unknown): unknown },
  node: ASTNode,
  context: unknown,
) => unknown;

/** What the library's nodes have beyond their published type. */
interface Evaluated {
  meta: { evaluate: Evaluate };
}

/** Makes the expression of these nodes fail once it has built too much. They serve one evaluation. */
export function limitMemory(nodes: readonly ASTNode[]): void {
  let built = 0;
  const count = (size: number): void => {
    if ((built += size) > MOST_BUILT)
      throw new Error(`It builds more than ${MOST_BUILT.toLocaleString('en')} characters and items`);
  };
  for (const node of nodes.filter(({ op }) => BUILDERS.includes(op))) {
    const { meta } = node as unknown as Evaluated;
    const { evaluate } = meta;
    meta.evaluate = (evaluator, self, context) => {
      // Only a join can give many times what it takes, so it is counted beforehand.
      const joined = node.op === 'rcall' && node.args[0] === 'join' ? [node.args[1], ...node.args[2]] : [];
      const [items, separator] = joined.map((part) => evaluator.run(part, context));
      count(Array.isArray(items) ? items.reduce((sum: number, item) => sum + sizeOf(item) + sizeOf(separator), 0) : 0);
      const value = evaluate(evaluator, self, context);
      count(1 + sizeOf(value));
      return value;
    };
  }
}

function sizeOf(value: unknown): number {
  return typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array ? value.length : 0;
}
