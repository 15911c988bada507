import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { MINUTE } from '../../src-main/base/clock.ts';
import { removeInstalledSkills } from '../../src-main/daemon/harness/skills/copies.ts';
import { type Call, projectWithModel, type Script } from '../support/code-tasks.ts';
import { inHome, writeFile } from '../support/home.ts';
import { mcpOverHttp } from '../support/mcp.ts';
import { claudeSession } from '../support/payloads.ts';
import { runHypha } from '../support/process.ts';
import { scratchRepository } from '../support/repository.ts';
import { call } from '../support/tasks.ts';
import { watchedProject } from '../support/watch.ts';

const NAME = 'add-a-migration';
const DESCRIPTION = 'Adds a migration: use it for any "schema" change';
const BODY = '1. Number the file.\n2. Run `npm run migrate`.';
const copyIn = (folder: string, name = NAME) => inHome(folder, 'skills', `shop-${name}`, 'SKILL.md');

async function shopWithSpores() {
  const shop = await projectWithModel({ 'README.md': '# Shop\n' });
  await shop.call('connect', { agents: ['claude-code'] });
  const spore_ids: number[] = [];
  for (const text of ['Migrations are numbered', 'Run npm run migrate after adding one']) {
    spore_ids.push((await shop.call('remember', { text })).id);
  }
  const drafting = (more = {}): Call => [
    'skill_draft',
    { name: NAME, description: DESCRIPTION, body: BODY, spore_ids, ...more },
  ];
  const draft = async (more = {}) => (await shop.use(drafting(more)))[0];
  let sessions = 0;
  return {
    ...shop,
    spore_ids,
    drafting,
    draft,
    approved: async (more = {}) => shop.call('skill_approve', { id: (await draft(more)).id }),
    skills: async () => (await shop.call('skills', {})).skills,
    alerts: async () => (await shop.daemon.alerts()).map(({ kind }) => kind).filter((kind) => /^skill/.test(kind)),
    briefing: async (cwd = shop.root) =>
      (await shop.daemon.post(claudeSession(`s${++sessions}`, { cwd }).start())).text(),
  };
}

describe('skill-lifecycle', () => {
  test('drafts a skill from spores, which no agent gets until the user approves it @slow', async () => {
    const shop = await shopWithSpores();
    const { spore_ids } = shop;
    const script: Script = (opening) => {
      if (opening.includes('checked steps')) return { calls: [shop.drafting()] };
      if (opening.includes('my notes'))
        return { result: { skills: [{ name: NAME, spore_ids, steps: 'checked steps' }] } };
      expect(opening).toContain('Migrations are numbered');
      return { result: { candidates: [{ name: NAME, spore_ids, notes: 'my notes' }] } };
    };
    await shop.run('skill-lifecycle', script, { dry_run: true });
    expect(await shop.skills()).toEqual([]);
    expect((await shop.run('skill-lifecycle', script)).status).toBe('completed');
    const [{ id, ...draft }] = await shop.skills();
    expect(draft).toMatchObject({ name: NAME, status: 'draft', spore_ids, copies: [] });
    expect(await shop.alerts()).toEqual(['skill_drafted']);
    expect((await shop.run('skill-lifecycle', script)).requests).toEqual([]);

    const agent = await mcpOverHttp(shop.daemon.origin, { project: shop.root });
    expect((await agent.call('read_skill', { name: NAME })).text).toContain('no approved skill');
    expect(await shop.briefing()).not.toContain(NAME);
    expect(existsSync(inHome('.claude/skills'))).toBe(false);

    expect((await runHypha(['skills', 'show', String(id)])).stdout).toContain(BODY);
    expect((await runHypha(['skills', 'approve', String(id)])).stdout).toContain(`Installed: ${copyIn('.claude')}`);
    const text = readFileSync(copyIn('.claude'), 'utf8');
    expect(text).toBe(draft.text);
    expect(parse(text.split('---')[1])).toEqual({
      name: `shop-${NAME}`,
      description: `Only for the project shop. ${DESCRIPTION}`,
    });
    expect((await agent.use('read_skill', { name: NAME })).text).toBe(text);
    expect(await shop.briefing()).toContain(NAME);
    expect(await shop.alerts()).toEqual([]);
    expect(shop.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('keeps no concern from a check that then fails @slow', async () => {
    const shop = await shopWithSpores();
    await shop.approved();
    const raise = call('skill_verify', { concern: 'The script is gone' });
    shop.model.answer = ({ tools, messages }) =>
      messages.length === 1 && tools.some(({ name }) => name === 'skill_verify') ? raise : { status: 400 };
    const { requests } = await shop.run('skill-lifecycle', () => ({}));
    expect(requests.map(({ messages }) => messages.at(-1))).toContainEqual(
      expect.objectContaining({ results: [expect.objectContaining({ failed: false })] }),
    );
    expect(await shop.skills()).toMatchObject([{ concern: null }]);
    expect(await shop.alerts()).toEqual([]);
  });

  test('checks the approved skills in rotation, and a correction waits for approval too @slow', async () => {
    const shop = await shopWithSpores();
    for (const name of ['a', 'b', 'c', 'd']) await shop.approved({ name, body: `Steps of ${name}` });
    async function checked(concerning = '') {
      const names = new Set<string>();
      await shop.run('skill-lifecycle', (opening) => {
        const name = /Steps of (\w)/.exec(opening)?.[1];
        if (!name) return { result: { candidates: [] } };
        names.add(name);
        if (name !== concerning) return { calls: [['skill_verify', {}]] };
        const revision: Call = ['skill_draft', { description: DESCRIPTION, body: 'Corrected' }];
        return { calls: [['skill_verify', { concern: 'The script is gone' }], revision] };
      });
      return [...names].sort();
    }
    expect(await checked()).toEqual(['a', 'b', 'c']);
    expect(await checked('d')).toEqual(['a', 'b', 'd']);
    const [revision, ...approved] = await shop.skills();
    expect(revision).toMatchObject({ name: 'd', status: 'draft', replaces: approved[3].id });
    expect(approved[3].concern).toBe('The script is gone');
    expect((await shop.alerts()).sort()).toEqual(['skill_drafted', 'skill_outdated']);
    expect(readFileSync(copyIn('.claude', 'd'), 'utf8')).toContain('Steps of d');

    await shop.call('skill_approve', { id: revision.id });
    expect(readFileSync(copyIn('.claude', 'd'), 'utf8')).toContain('Corrected');
    expect([(await shop.skills()).length, await shop.alerts()]).toEqual([4, []]);
  });
});

describe('a draft', () => {
  test('is one row when repeated, and a new text cannot be approved by the old id @slow', async () => {
    const shop = await shopWithSpores();
    const { id } = await shop.draft();
    expect((await shop.draft()).id).toBe(id);
    await shop.draft({ body: 'Something else' });
    await expect(shop.call('skill_approve', { id })).rejects.toThrow('A later draft may have replaced it');
    expect(await shop.alerts()).toEqual(['skill_drafted']);
  });

  test('that was rejected stays away until it is removed, and one goes with a forgotten spore @slow', async () => {
    const shop = await shopWithSpores();
    const { id } = await shop.call('skill_reject', { id: (await shop.draft()).id });
    expect((await shop.draft({ body: 'Again' })).error).toContain('has rejected');
    await shop.call('skill_remove', { id });
    expect((await shop.draft()).status).toBe('draft');
    await shop.call('forget', { id: shop.spore_ids[0] });
    expect(await shop.skills()).toEqual([]);
  });

  test('needs two spores of its project and a safe name, and holds only what the user can see @slow', async () => {
    const shop = await shopWithSpores();
    const other = await watchedProject(shop.daemon, {}, 'blog');
    const foreign = await shop.call('remember', { text: 'Posts are Markdown', project: other.root });
    const [own] = shop.spore_ids;
    const faults = [{ spore_ids: [own, own] }, { spore_ids: [own, foreign.id] }, { name: '../x' }, { body: '!`date`' }];
    expect(await shop.use(...faults.map(shop.drafting))).toEqual(
      ['at least 2', 'no spore with id', 'kebab-case', 'runs a command'].map((cause) => ({
        error: expect.stringContaining(cause),
      })),
    );
    const { text } = await shop.approved({ body: `Use\u200b\u{E0041} ghp_${'a1B2c3D4e5F6'.repeat(3)}` });
    expect(text).toMatch(/\n\nUse \[redacted\]\n$/);
  });
});

describe('the copies of an approved skill', () => {
  test('follow the connected agents, and can all be removed with no daemon', async () => {
    const shop = await shopWithSpores();
    await shop.approved();
    await shop.call('connect', { agents: ['codex', 'vscode'] });
    await shop.call('disconnect', { agents: ['claude-code'] });
    expect(['.claude', '.codex', '.copilot'].map((folder) => existsSync(copyIn(folder)))).toEqual([false, true, true]);

    await shop.daemon.close();
    writeFile(inHome('.codex/skills/mine/SKILL.md'), 'Mine');
    expect(removeInstalledSkills(shop.daemon.paths)).toEqual({ kept: [], failures: new Map() });
    expect(readdirSync(inHome('.codex/skills'))).toEqual(['mine']);
    expect(existsSync(inHome('.copilot/skills'))).toBe(false);
  });

  test('are neither overwritten nor deleted once the user has edited them', async () => {
    const shop = await shopWithSpores();
    await shop.approved();
    writeFile(copyIn('.claude'), 'My own words');
    const { id, copies } = await shop.approved({ body: 'Revised' });
    expect(copies).toMatchObject([{ installed: false, reason: expect.stringContaining('was edited') }]);
    expect((await shop.call('skill_remove', { id })).kept).toEqual([copyIn('.claude')]);
    expect(readFileSync(copyIn('.claude'), 'utf8')).toBe('My own words');
  });

  test('are not written into a repository that the skills folder links to', async () => {
    const shop = await shopWithSpores();
    const dotfiles = scratchRepository({}, 'dotfiles');
    mkdirSync(dotfiles.path('skills'));
    symlinkSync(dotfiles.path('skills'), inHome('.claude/skills'));
    expect((await shop.approved()).copies).toMatchObject([{ reason: expect.stringContaining(dotfiles.root) }]);
    expect(readdirSync(dotfiles.path('skills'))).toEqual([]);
  });

  test('that cannot be written are an alert, and are tried again @slow', async () => {
    const shop = await shopWithSpores();
    writeFile(inHome('.claude/skills'), 'A file in the way');
    expect((await shop.approved()).copies).toMatchObject([{ reason: expect.stringContaining('ENOTDIR') }]);
    expect(await shop.alerts()).toEqual(['skill_copy_failed']);
    rmSync(inHome('.claude/skills'));
    await shop.daemon.eventually(shop.alerts, MINUTE).toEqual([]);
    expect(existsSync(copyIn('.claude'))).toBe(true);
  });

  test('go when the project moves to another grove, where only its own agents get the skill @slow', async () => {
    const shop = await shopWithSpores();
    const blog = await watchedProject(shop.daemon, {}, 'blog');
    await shop.approved();
    await shop.draft({ name: 'release' });
    await shop.call('groves_create', { name: 'work' });
    await shop.call('projects_move', { project: shop.root, grove: 'work' });
    expect(existsSync(copyIn('.claude'))).toBe(false);
    expect(await shop.skills()).toMatchObject([
      { status: 'draft' },
      { status: 'approved', copies: [], served_only: expect.stringContaining('stay in its grove') },
    ]);
    expect(await shop.briefing()).toContain(NAME);
    expect(await shop.briefing(blog.root)).not.toContain(NAME);
    const outsider = await mcpOverHttp(shop.daemon.origin, { project: blog.root });
    expect((await outsider.call('read_skill', { name: NAME, project: shop.root })).text).toContain('outside');
  });
});
