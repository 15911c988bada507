import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../src-shared/client.ts';
import type { Spore } from '../../src-shared/operations/spores.ts';
import { claudeSession } from './payloads.ts';

const rows = (name: string) =>
  readFileSync(join(import.meta.dirname, '../fixtures/relevance', name), 'utf8')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => line.split(' | '));

const projectOf = (label: string) => label.split('-')[0];

const MEMORIES = rows('memories.txt').map(([id, type, text]) => {
  const [asked, content] = type === 'turn' ? text.split(' => ') : [undefined, text];
  return { id, project: projectOf(id), type, asked, content };
});

export const PROMPTS = rows('prompts.txt').map(([label, text]) => ({
  text,
  project: projectOf(label),
  wanted: MEMORIES.find(({ id }) => id === label),
}));

/** Stores the set's memories as a user and an agent would, each project in a folder of its name. */
export async function storeMemories(folder: string, call: Client['call'], send: (payload: object) => Promise<unknown>) {
  for (const { id, project, type, asked, content } of MEMORIES) {
    const cwd = join(folder, project);
    mkdirSync(cwd, { recursive: true });
    const session = claudeSession(id, { cwd });
    if (asked) for (const payload of [session.prompt(asked), session.stop(content), session.end()]) await send(payload);
    else await call('remember', { text: content, type: type as Spore['type'], project: cwd });
  }
}
