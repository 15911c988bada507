import { DEFAULT_GROVE, PERSONAL_GROVE } from '../../../src-shared/operations/groves.ts';
import {
  linkFlag,
  linkTitle,
  type SyncLink,
  type SyncMachine,
  type SyncPreview,
} from '../../../src-shared/operations/sync.ts';
import { describeBehind, describePerson, stateLabel, tallyPreview } from '../../../src-shared/sync-summary.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { quoted } from '../../base/shell-quote.ts';
import { count, type Formatters, indent, lines, oneLine, paragraphs, table } from './layout.ts';

// A new member's default grove holds all their work, so they are told to make another.
const TEAM_GROVE = 'team';

function describeState(link: SyncLink, now: number): string {
  const { synced_at } = link;
  const last = synced_at ? `last synced ${timeAgo(synced_at, now)}` : 'not synced yet';
  return `${stateLabel(link)}, ${last}.`;
}

function machineRow(machine: SyncMachine, now: number): string[] {
  const { name, is_this, heard_at, waiting } = machine;
  const held = waiting.reduce((sum, reason) => sum + reason.count, 0);
  const backlog = [describeBehind(machine), held > 0 && `${count(held, 'record')} not applied`];
  return [
    is_this ? `${name} (this one)` : name,
    describePerson(machine),
    heard_at ? timeAgo(heard_at, now) : 'never',
    lines(backlog, ', ') || 'nothing',
  ];
}

function formatLink(link: SyncLink, now: number): string {
  const shared = lines([link.share, link.fixes && 'automatic fixes', link.imported && 'imported memories'], ', ');
  const reasons = link.machines.flatMap(({ name, waiting }) =>
    waiting.map(({ message }) => oneLine(`${name}: ${message}`)),
  );
  const details = lines([
    `Shares ${shared}. ${describeState(link, now)}`,
    link.problem && `${link.problem.message} ${link.problem.remedy}`,
    table([['MACHINE', 'PERSON', 'HEARD', 'WAITING'], ...link.machines.map((machine) => machineRow(machine, now))]),
    ...reasons,
  ]);
  return `${linkTitle(link.grove)} syncs through ${link.target}\n${indent(details)}`;
}

function formatLinks({ links }: { links: SyncLink[] }, now: number): string {
  if (links.length === 0) return 'Nothing syncs. Begin with `hypha sync add FOLDER`, or with a postgres:// URL.';
  return paragraphs(links.map((link) => formatLink(link, now)));
}

function formatPreview(preview: SyncPreview): string {
  const { projects } = preview;
  const { leaves, stays } = tallyPreview(preview);
  return lines([
    `Leaves this machine, encrypted: ${leaves || 'nothing yet'}.`,
    projects.length > 0 && `From: ${oneLine(projects.join(', '))}.`,
    stays && `Stays: ${stays}.`,
  ]);
}

/** Without the grove's flag, the command would send the joiner's whole default grove. */
function joiningCommands(grove: string, target: string, withPassword: boolean): string {
  const isBuiltIn = grove === DEFAULT_GROVE || grove === PERSONAL_GROVE;
  const flags = lines([grove !== DEFAULT_GROVE && linkFlag(grove), '--key -', withPassword && '--password -'], ' ');
  return indent(lines([!isBuiltIn && `hypha groves create ${grove}`, `hypha sync add ${quoted(target)} ${flags}`]));
}

export const syncFormatters: Formatters = {
  sync: formatLinks,
  sync_preview: formatPreview,
  sync_add: ({ key, link }) =>
    paragraphs([
      `${linkTitle(link.grove)} syncs through ${link.target}. Its key is:`,
      indent(key),
      'Keep it safe: with the target, it opens all that is shared. On your other machines, run this and paste it:',
      joiningCommands(link.grove, link.target, link.kind === 'postgres'),
      link.kind === 'postgres' && !link.personal && 'To invite a teammate, run `hypha sync members add ROLE`.',
    ]),
  sync_now: (result, now) =>
    paragraphs([`Sent ${count(result.sent, 'record')}, and received ${result.received}.`, formatLinks(result, now)]),
  sync_remove: ({ unsent }) =>
    lines([
      'It has stopped syncing. What this machine and the target hold stays.',
      unsent > 0 && `${count(unsent, 'change')} had not been sent.`,
    ]),
  sync_key: ({ key }) => key,
  sync_key_change: ({ key }) =>
    paragraphs([
      'The new key is:',
      indent(key),
      'Run `hypha sync key set -` on each other machine and paste it. Until then they send nothing.',
    ]),
  sync_key_set: formatLinks,
  sync_members: ({ members }) => table(members.map(({ role, admin }) => [role, admin ? 'admin' : 'member'])),
  sync_members_add: ({ role, admin, grove, url, password }) =>
    paragraphs([
      `${role} is ${admin ? 'an admin' : 'a member'}. On each of their machines they run:`,
      joiningCommands(grove === DEFAULT_GROVE ? TEAM_GROVE : grove, url, true),
      'They share only the projects that they put in that grove, with `hypha projects move`.',
      password
        ? 'Give them the key, which `hypha sync key` shows, and this password, which is shown only once:'
        : "Give them the key, which `hypha sync key` shows. The password is their role's own.",
      password && indent(password),
    ]),
  sync_members_remove: ({ removed }) =>
    lines([
      `The server refuses ${removed} for this grove. They keep what they have received, and the key.`,
      'Run `hypha sync key change`, so that their key opens nothing new.',
    ]),
};
