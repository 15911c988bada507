import { hash } from 'node:crypto';
import Sqlite from 'better-sqlite3';
import { listCommands } from '../../../scripts/reference/commands.ts';
import { type Schema, toSchema } from '../../../scripts/reference/schemas.ts';
import { listTools } from '../../../src-main/daemon/api/mcp/tools.ts';
import { GROVE_MIGRATIONS, STATE_MIGRATIONS } from '../../../src-main/daemon/store/migrations/index.ts';
import type { Operation } from '../../../src-shared/operations/define.ts';
import { OPERATIONS } from '../../../src-shared/operations/index.ts';
import { settingsSchema } from '../../../src-shared/settings.ts';

/** A version's interface and migrations. `surfaceBreaks` decides how much of it later versions are held to. */
export interface Surface {
  operations: Record<string, { callers: string[]; access: string; tool?: string; input: Schema; output: Schema }>;
  commands: Record<string, { arguments: Argument[]; flags: Record<string, Flag> }>;
  tools: Record<string, Schema>;
  settings: Record<string, Schema>;
  /** Each column's type. */
  tables: Record<string, Record<string, string>>;
  migrations: Record<string, string[]>;
}

interface Argument {
  required: boolean;
  variadic: boolean;
}

interface Flag {
  required: boolean;
  takesValue: boolean;
  choices?: string[];
}

const mapEntries = <From, To>(entries: Iterable<[string, From]>, change: (value: From, name: string) => To) =>
  Object.fromEntries([...entries].map(([name, value]) => [name, change(value, name)]));

/** Comments and layout may be corrected after a release. */
export function migrationHash(script: string) {
  const tokens = script.match(/'[^']*'|--.*|\w+|\S/g)?.filter((token) => !token.startsWith('--'));
  return hash('sha256', JSON.stringify(tokens)).slice(0, 16);
}

/** The columns that a manual's "Documented columns" table lists and that a new grove really has. */
export function documentedTables(manual: string) {
  const rows = /\| Table \| Documented columns \|\n.*\n((?:\|.*\n)+)/.exec(manual)?.[1].trim().split('\n') ?? [];
  const db = new Sqlite(':memory:');
  for (const script of GROVE_MIGRATIONS) db.exec(script);
  const columnsOf = db.prepare('SELECT name, type FROM pragma_table_info(?)').raw();
  const tables = rows.map((row) => {
    const [table, ...listed] = [...row.matchAll(/`(\w+)`/g)].map(([, name]) => name);
    const columns = (columnsOf.all(table) as string[][]).filter(([name]) => listed.includes(name));
    return [table, Object.fromEntries(columns)];
  });
  db.close();
  return Object.fromEntries(tables);
}

export function currentSurface(manual: string): Surface {
  const surface = {
    operations: mapEntries(Object.entries<Operation>(OPERATIONS), ({ callers, access, tool, input, output }, name) => ({
      callers,
      access,
      tool: tool && (tool.name ?? name),
      input: toSchema(input, 'input'),
      output: toSchema(output, 'output'),
    })),
    commands: mapEntries(listCommands(), ({ registeredArguments, options }) => ({
      arguments: registeredArguments.map(({ required, variadic }) => ({ required, variadic })),
      flags: Object.fromEntries(
        options.flatMap(({ long, short, mandatory, required, argChoices }) =>
          [long, short]
            .filter(Boolean)
            .map((name) => [name, { required: mandatory, takesValue: required, choices: argChoices }]),
        ),
      ),
    })),
    tools: Object.fromEntries(listTools().map(({ name, inputSchema }) => [name, inputSchema])),
    settings: toSchema(settingsSchema, 'input').properties,
    tables: documentedTables(manual),
    migrations: { state: STATE_MIGRATIONS.map(migrationHash), grove: GROVE_MIGRATIONS.map(migrationHash) },
  };
  // Wording is free to change. A field that is called "description" holds a schema, not a string.
  const withoutProse = (key: string, value: unknown) =>
    key === 'description' && typeof value === 'string' ? undefined : value;
  return JSON.parse(JSON.stringify(surface, withoutProse));
}

/** One line for each operation, command and so on. */
export function formatSurface(surface: Surface) {
  const part = (entries: object) =>
    Object.entries(entries).map(([name, value]) => `    ${JSON.stringify(name)}: ${JSON.stringify(value)}`);
  const parts = Object.entries(surface).map(([name, entries]) => `  "${name}": {\n${part(entries).join(',\n')}\n  }`);
  return `{\n${parts.join(',\n')}\n}\n`;
}
