import { Argument, type Command, Option } from 'commander';
import * as z from 'zod';
import { HyphaError } from '../../src-shared/errors.ts';
import type { Operation } from '../../src-shared/operations/define.ts';

type Schema = z.core.JSONSchema.JSONSchema;
type Given = string | string[] | boolean | undefined;

/** One key of an operation's input, as an argument or a flag. */
interface Parameter {
  key: string;
  /** What the user calls it, such as `--dry-run`. */
  label: string;
  schema: Schema;
  given(): Given;
}

/**
 * Gives a command the arguments and flags of an operation's input, but for the `withheld` keys. Returns the function
 * that reads them back as checked input, once the command line is parsed.
 */
export function addParameters(
  command: Command,
  { input: whole, cli }: Operation,
  { withheld = [], optional = [] }: { withheld?: readonly string[]; optional?: readonly string[] } = {},
): () => Record<string, unknown> {
  const input = optional.reduce((schema, key) => schema.extend({ [key]: z.optional(schema.shape[key]) }), whole);
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  const positional = cli?.positional ?? [];
  const flags = Object.keys(properties).filter((key) => !positional.includes(key) && !withheld.includes(key));
  const parameters = [
    ...positional.map((key) => addArgument(command, key, properties[key] as Schema, required.includes(key))),
    ...flags.map((key) => addFlag(command, key, properties[key] as Schema, required.includes(key))),
  ];
  return () => readInput(parameters, input);
}

function addArgument(command: Command, key: string, schema: Schema, required: boolean): Parameter {
  const label = kebabCase(key);
  const name = schema.type === 'array' ? `${label}...` : label;
  const position = command.registeredArguments.length;
  command.addArgument(new Argument(required ? `<${name}>` : `[${name}]`, describe(schema)));
  if (key !== 'query') return { key, label, schema, given: () => command.processedArgs[position] };
  // A search is typed as words, with or without quotes around them.
  command.allowExcessArguments();
  return {
    key,
    label,
    schema,
    given: () => (command.args.length > position ? command.args.slice(position).join(' ') : undefined),
  };
}

function addFlag(command: Command, key: string, schema: Schema, required: boolean): Parameter {
  const label = schema.default === true ? `--no-${kebabCase(key)}` : `--${kebabCase(key)}`;
  const usage = schema.type === 'boolean' ? label : `${label} <${placeholder(schema)}>`;
  const option = new Option(usage, describe(schema)).makeOptionMandatory(required);
  // Repeated rather than variadic, which would swallow the arguments after it.
  if (schema.type === 'array') option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  command.addOption(option);
  // A boolean with no default changes a setting, so it needs a flag for each direction.
  if (schema.type === 'boolean' && schema.default === undefined)
    command.option(`--no-${kebabCase(key)}`, 'The opposite');
  return { key, label, schema, given: () => command.getOptionValue(option.attributeName()) };
}

function readInput(parameters: Parameter[], schema: z.ZodObject): Record<string, unknown> {
  const input: Record<string, unknown> = {};
  for (const parameter of parameters) {
    const given = parameter.given();
    const absent = given === undefined || (Array.isArray(given) && given.length === 0);
    if (!absent) input[parameter.key] = toValue(given, parameter.schema);
  }
  const mistakes = schema.safeParse(input).error?.issues.map(({ path, message }) => {
    const label = parameters.find(({ key }) => key === path[0])?.label;
    return label ? `${label}: ${message.replace(/^Invalid \w+: /, '')}` : message;
  });
  if (mistakes) throw new HyphaError('invalid_input', mistakes.join('\n'));
  return input;
}

function toValue(given: NonNullable<Given>, schema: Schema): unknown {
  if (typeof given === 'boolean') return given;
  if (Array.isArray(given)) return given.map((item) => toValue(item, element(schema)));
  if (schema.type === 'string') return given;
  try {
    return JSON.parse(given);
  } catch {
    // A bare word is text. Where text will not do, the schema says so.
    return given;
  }
}

function element(schema: Schema): Schema {
  return schema.type === 'array' ? ((schema.items ?? {}) as Schema) : schema;
}

function placeholder(schema: Schema): string {
  const { type } = element(schema);
  if (type === 'integer' || type === 'number') return 'number';
  return type === 'object' ? 'json' : 'value';
}

function describe(schema: Schema): string {
  const choices = element(schema).enum;
  const hints = [
    choices && `one of: ${choices.join(', ')}`,
    ['string', 'number'].includes(typeof schema.default) && `default: ${schema.default}`,
  ].filter(Boolean);
  const text = schema.default === true ? `Turn off: ${schema.description ?? ''}` : (schema.description ?? '');
  return hints.length > 0 ? `${text} (${hints.join('; ')})`.trim() : text;
}

function kebabCase(key: string): string {
  return key.replaceAll('_', '-');
}
