import { readFile } from 'node:fs/promises';
import { load } from 'js-yaml';
import { z } from 'zod';
import { unique } from '../../src/base/collections.js';
import type { Exchange } from './stand-in.js';

interface Schema {
  $ref?: string;
  type?: string;
  nullable?: boolean;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
}

interface Message {
  content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Message;
  responses: Record<string, Message>;
}

const SCALARS: Record<string, z.ZodType> = {
  string: z.string(),
  integer: z.int(),
  number: z.number(),
  boolean: z.boolean(),
};

export interface DescriptionReport {
  /** Where a request or an answer goes against the description. */
  problems: string[];
  /** What the description says nothing about. */
  undescribed: string[];
}

/**
 * Holds a stand-in's exchanges against an OpenAPI 3.0 file. No field may be sent or answered that the file does not
 * have. A request needs every required field, while an answer may leave out those that Kedge does not read.
 */
export async function checkAgainstDescription(file: string, exchanges: Exchange[]): Promise<DescriptionReport> {
  const text = await readFile(file, 'utf8');
  const document = (file.endsWith('.json') ? JSON.parse(text) : load(text)) as {
    paths: Record<string, Record<string, Operation>>;
  };
  const follow = <T extends object>(node: T): T => {
    const keys = (node as Schema).$ref?.split('/').slice(1);
    return keys
      ? follow(keys.reduce((at, key) => (at as Record<string, object>)[key]!, document as object) as T)
      : node;
  };
  const bodyOf = (message: Message | undefined): Schema | undefined =>
    message && follow(message).content?.['application/json']?.schema;

  const validator = (given: Schema, isWhole: boolean): z.ZodType =>
    z.lazy(() => {
      const { type, nullable, enum: choices, properties, required = [], items, oneOf, anyOf, allOf } = follow(given);
      const within = (schema: Schema): z.ZodType => validator(schema, isWhole);
      const fields = Object.entries(properties ?? {}).map(([key, schema]) => [
        key,
        isWhole && required.includes(key) ? within(schema) : within(schema).optional(),
      ]);
      const variants = oneOf ?? anyOf ?? allOf;
      // GitLab gives some fields Ruby's types, such as DateTime. Using one of those fails the check.
      let schema = choices ? z.literal(choices) : type ? (SCALARS[type] ?? z.never()) : z.unknown();
      if (properties) schema = z.strictObject(Object.fromEntries(fields));
      else if (items) schema = within(items).array();
      else if (variants) schema = z.union(variants.map(within));
      return nullable ? schema.nullable() : schema;
    });

  const problems: string[] = [];
  const undescribed: string[] = [];
  for (const { route, query, body, answer } of exchanges) {
    const check = (what: string, schema: Schema | undefined, value: unknown, isWhole: boolean): void => {
      if (!schema) return void undescribed.push(`${route}: ${what}`);
      const { error } = validator(schema, isWhole).safeParse(value);
      for (const { path, message } of error?.issues ?? [])
        problems.push(`${route}: ${what}: ${path.filter((key) => typeof key === 'string').join('.')}: ${message}`);
    };
    const [method, path] = route.replace('{+', '{').split(' ');
    const operation = document.paths[path!]?.[method!.toLowerCase()];
    if (!operation) {
      problems.push(`${route}: there is no such operation`);
      continue;
    }
    const parameters = (operation.parameters ?? []).map(follow).filter((each) => each.in === 'query');
    const querySchema = {
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
    };
    const typed = Object.entries(query).map(([key, value]) => [key, /page$/.test(key) ? Number(value) : value]);
    check('query', querySchema, Object.fromEntries(typed), true);
    if (body) check('request body', bodyOf(operation.requestBody), body, true);

    const [status, answered] = answer;
    const response = operation.responses[status];
    if (!response) (status < 300 ? problems : undescribed).push(`${route}: status ${status}`);
    else if (answered !== undefined) {
      const schema = bodyOf(response);
      // GitLab describes a list by one of its items.
      const isItem = Array.isArray(answered) && schema && !follow(schema).items;
      check(`answer ${status}`, isItem ? { items: schema } : schema, answered, false);
    }
  }
  return { problems: unique(problems).sort(), undescribed: unique(undescribed).sort() };
}
