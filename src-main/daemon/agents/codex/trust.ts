import { hash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { unlessMissing } from '../../../base/files.ts';
import type { ApprovalContext } from '../installer.ts';
import { type Fields, fieldsOf, listOf, textOf } from '../values.ts';

export const HOOKS_FILE = 'hooks.json';
export const CONFIG_FILE = 'config.toml';

const HOW_TO_APPROVE =
  'Codex skips hooks until you trust them. Start `codex` in a terminal and approve Hypha\'s hooks on its "Hooks need review" screen.';

interface Hook {
  /** Codex keys an approval by the hook's file and this position in it. */
  position: string;
  digest: string;
}

/** Only reads: writing an approval would take the place of the user's own review. */
export function approval({ folder, read, isOurs }: ApprovalContext): string | null {
  const hooks = hooksIn(fieldsOf(parseJson(read(HOOKS_FILE) ?? '')), isOurs);
  if (hooks.length === 0) return null;
  const configPath = join(folder, CONFIG_FILE);
  let config: Fields;
  try {
    config = parseToml(read(CONFIG_FILE) ?? '', { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return `${configPath} is not valid TOML (line ${error.line}), so no approval can be read from it. ${HOW_TO_APPROVE}`;
  }
  if (fieldsOf(config.features).hooks === false) {
    return `${configPath} sets "hooks = false" under [features], so Codex runs no hook until you remove it.`;
  }

  const states = fieldsOf(fieldsOf(config.hooks).state);
  const files = [folder, unlessMissing(() => realpathSync(folder)) ?? folder].map((each) => join(each, HOOKS_FILE));
  const trusted = hooks.map(({ position, digest }) =>
    files.map((file) => fieldsOf(states[`${file}:${position}`])).find((state) => state.trusted_hash === digest),
  );
  if (trusted.includes(undefined)) return HOW_TO_APPROVE;
  return trusted.some((state) => state?.enabled === false)
    ? `One of Hypha's hooks is turned off. Remove its "enabled = false" under [hooks.state] in ${configPath}.`
    : null;
}

function hooksIn(settings: Fields, isOurs: ApprovalContext['isOurs']): Hook[] {
  return Object.entries(fieldsOf(settings.hooks)).flatMap(([name, groups]) => {
    const event = name.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase();
    return listOf(groups)
      .map(fieldsOf)
      .flatMap(({ matcher, hooks }, group) =>
        listOf(hooks)
          .map(fieldsOf)
          .flatMap((hook, index) =>
            isOurs(textOf(hook.command) ?? '')
              ? [{ position: `${event}:${group}:${index}`, digest: digestOf(event, matcher, hook) }]
              : [],
          ),
      );
  });
}

/** Codex hashes compact JSON with sorted keys and its defaults filled in. */
function digestOf(event: string, matcher: unknown, hook: Fields): string {
  const filled = { async: false, timeout: event === 'session_end' ? 1 : 600, ...hook };
  const sorted = Object.fromEntries(Object.entries(filled).sort(([a], [b]) => (a < b ? -1 : 1)));
  return `sha256:${hash('sha256', JSON.stringify({ event_name: event, hooks: [sorted], matcher }))}`;
}
