import type { Schema } from '../../../scripts/reference/schemas.ts';
import { type Side, schemaBreaks } from './schema-breaks.ts';
import type { Surface } from './surface.ts';

/** `label` is what a failure calls it. `name` is what an upgrade step must put in backticks to excuse a break. */
interface Subject {
  label: string;
  name: string;
}

interface Break {
  name: string;
  message: string;
}

type Compare<Value> = (subject: Subject, old: Value, now: Value) => Break[];

const breaksOf = ({ label, name }: Subject, findings: (string | false)[]): Break[] =>
  findings.filter((finding) => finding !== false).map((finding) => ({ name, message: `${label} ${finding}` }));

const named = (kind: string) => (name: string) => ({ label: `${kind} ${name}`, name });
const typed = (words: string) => ({ label: words, name: words });

function each<Value>(
  subjectOf: (key: string) => Subject,
  old: Record<string, Value>,
  now: Record<string, Value>,
  compare: Compare<Value>,
) {
  return Object.entries(old).flatMap(([key, value]) =>
    Object.hasOwn(now, key) ? compare(subjectOf(key), value, now[key]) : breaksOf(subjectOf(key), ['is gone']),
  );
}

/** Each finding starts with the path of its field, which extends the subject's name: `search.limit`. */
const fieldBreaks = ({ label, name }: Subject, old: Schema, now: Schema, side: Side = 'input'): Break[] =>
  schemaBreaks('', old, now, side).map((finding) => ({ name: name + finding.split(' ')[0], message: label + finding }));

const operationBreaks: Compare<Surface['operations'][string]> = (operation, old, now) => [
  ...breaksOf(operation, [
    ...old.callers.map((role) => !now.callers.includes(role) && `is closed to ${role}`),
    old.access === 'read' && now.access !== 'read' && 'now writes',
    old.tool !== undefined && old.tool !== now.tool && `is no longer the task tool ${old.tool}`,
  ]),
  ...(['input', 'output'] as const).flatMap((side) =>
    fieldBreaks({ ...operation, label: `${operation.label} ${side}` }, old[side], now[side], side),
  ),
];

const commandBreaks: Compare<Surface['commands'][string]> = (command, old, now) => {
  const flagOf = (flag: string) => typed(`${command.name} ${flag}`);
  return [
    ...breaksOf(command, [
      ...old.arguments.map(({ variadic }, index) => {
        const heir = now.arguments[index];
        return (!heir || (variadic && !heir.variadic)) && 'takes fewer arguments';
      }),
      ...now.arguments.map(
        ({ required }, index) => required && !old.arguments[index]?.required && 'needs another argument',
      ),
    ]),
    ...each(flagOf, old.flags, now.flags, (flag, before, after) =>
      breaksOf(flag, [
        before.takesValue !== after.takesValue && `${after.takesValue ? 'now takes a' : 'takes no'} value`,
        !!after.choices && !before.choices?.every((choice) => after.choices?.includes(choice)) && 'has fewer choices',
      ]),
    ),
    ...Object.entries(now.flags).flatMap(([flag, { required }]) =>
      breaksOf(flagOf(flag), [required && !old.flags[flag]?.required && 'is now required']),
    ),
  ];
};

const tableBreaks: Compare<Surface['tables'][string]> = ({ label, name }, old, now) => {
  const columnOf = (column: string) => ({ label: `${label} column ${column}`, name: `${name}.${column}` });
  return each(columnOf, old, now, (column, was, is) => breaksOf(column, [was !== is && `is no longer ${was}`]));
};

/** What the "Upgrading" sections of the releases after `version` name in backticks. The newest release comes first. */
export function namedInUpgradeSteps(changelog: string, version: string): string[] {
  const releases = changelog.split(/^## /m).slice(1);
  const position = releases.findIndex((release) => release.split(/\s/)[0] === version);
  if (position < 0) throw new Error(`The changelog has no heading "## ${version}".`);
  return releases
    .slice(0, position)
    .flatMap((release) => release.split(/^### /m).filter((section) => /^Upgrading\s*\n/.test(section)))
    .flatMap((section) => [...section.matchAll(/`([^`]+)`/g)].map(([, name]) => name.replace(/\s+/g, ' ')));
}

/**
 * What worked against `old` and fails against `now`, unless its exact name is `excused`. Additions break nothing,
 * operations that only tasks call are free to change, and nothing excuses a change to a migration.
 */
export function surfaceBreaks(old: Surface, now: Surface, excused: string[] = []): string[] {
  const held = Object.entries(old.operations).filter(([, { callers }]) => callers.some((role) => role !== 'harness'));
  const inInterface = [
    ...each(named('operation'), Object.fromEntries(held), now.operations, operationBreaks),
    ...each((words) => typed(`hypha ${words}`), old.commands, now.commands, commandBreaks),
    ...each(named('MCP tool'), old.tools, now.tools, fieldBreaks),
    ...each(named('setting'), old.settings, now.settings, fieldBreaks),
    ...each(named('table'), old.tables, now.tables, tableBreaks),
  ];
  const inMigrations = each(named('migration'), old.migrations, now.migrations, (database, before, after) =>
    breaksOf(
      database,
      before.map((hash, index) => hash !== after[index] && `${index + 1} was edited or removed`),
    ),
  );
  return [...inInterface.filter(({ name }) => !excused.includes(name)), ...inMigrations].map(({ message }) => message);
}
