import { count } from '../../../src-shared/count.ts';
import { MEMORY_SOURCE_LABELS } from '../../../src-shared/memory-sources.ts';
import type { Output } from '../../../src-shared/operations/index.ts';
import { describeProposal, type Spore, STATUS_LABELS, statusReason } from '../../../src-shared/operations/spores.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { type Formatters, indent, lines, oneLine, pageNote, paragraphs, table } from './layout.ts';

// Leaves room for the other columns in a wide terminal.
const LONGEST_CELL = 70;

const FRESHNESS_LABELS: Record<Spore['freshness'], string> = {
  fresh: 'fresh',
  needs_check: 'needs a check',
  gone: 'gone',
  unknown: '',
};

const kindOf = ({ type, pinned, personal, imported, stay, status }: Spore): string =>
  lines(
    [
      type,
      pinned && 'pinned',
      personal && 'personal',
      imported && 'imported',
      stay && 'stays here',
      status !== 'active' && status,
    ],
    ', ',
  );

function originOf({ imported }: Spore): string | null {
  if (!imported) return null;
  const { source, path, line, routine } = imported;
  return lines([
    oneLine(`From ${MEMORY_SOURCE_LABELS[source]}: ${path}${line === null ? '' : `:${line}`}`),
    routine && 'A routine observation: it can be searched, but agents are not told it. Pin or edit it to change that.',
  ]);
}

function anchorsOf({ anchors }: Spore): string | false {
  const names = anchors.map(({ path, symbol }) => (symbol ? `${symbol} in ${path}` : path));
  return names.length > 0 && oneLine(`Anchored to ${names.join(', ')}.`);
}

function unanchoredOf({ files, anchors }: Spore): string | false {
  const loose = files.filter((file) => !anchors.some(({ path }) => path === file));
  return loose.length > 0 && oneLine(`Not anchored to ${loose.join(', ')}: missing, or ignored by git.`);
}

function warningOf({ freshness, warning }: Spore): string | null {
  return warning && oneLine(`${freshness === 'gone' ? 'Not recalled here' : 'Needs a check'}: ${warning}.`);
}

function authorOf({ author, imported, teammate }: Spore): string {
  const writer = imported && author === 'imported' ? MEMORY_SOURCE_LABELS[imported.source] : author;
  if (!teammate) return writer;
  return oneLine(author === 'user' ? teammate : `${writer} for ${teammate}`);
}

function details(spore: Spore, now: number): string {
  const { id, project_name, updated_at, content, files, sources, status, superseded_by } = spore;
  return paragraphs([
    `Spore ${id} (${kindOf(spore)}) in ${project_name}, by ${authorOf(spore)}, ${timeAgo(updated_at, now)}`,
    indent(content),
    lines([
      status === 'superseded' && `Superseded${superseded_by === null ? '' : ` by ${superseded_by}`}.`,
      (status === 'dormant' || status === 'retired') && `${STATUS_LABELS[status]}. ${statusReason(spore)}`,
      spore.edits > 0 && `Edited ${count(spore.edits, 'time')}: see \`hypha spores history ${id}\`.`,
      warningOf(spore),
      spore.fresh_in.length > 0 && `Still fresh in ${spore.fresh_in.join(', ')}.`,
      anchorsOf(spore),
      files.length > 0 && `Files: ${files.join(', ')}`,
      originOf(spore),
      ...sources.map(({ agent, session_id, prompt_number }) =>
        lines([`From ${agent} session ${session_id}`, prompt_number !== null && `turn ${prompt_number}`], ', '),
      ),
    ]),
  ]);
}

function describeHistory({ revisions }: Output<'spore_history'>, now: number): string {
  if (revisions.length === 0) return 'This spore has not been edited.';
  const entries = revisions.map(({ id, editor, edited_at, author, type, files, content }) =>
    lines([
      `Revision ${id} (${type}) by ${author}, until ${editor} edited it ${timeAgo(edited_at, now)}`,
      indent(content),
      files.length > 0 && indent(`Files: ${files.join(', ')}`),
    ]),
  );
  return paragraphs([...entries, 'To go back to one: `hypha spores undo ID --revision REVISION`.']);
}

function describeProposals({ proposals }: Output<'spore_proposals'>, now: number): string {
  if (proposals.length === 0) return 'No proposal awaits you.';
  const entries = proposals.map((proposal) => {
    const { id, spore_id, spore, content, created_at } = proposal;
    return lines([
      `Proposal ${id}, ${timeAgo(created_at, now)}. Spore ${spore_id} in ${spore.project_name} says:`,
      indent(spore.content),
      oneLine(describeProposal(proposal)) + (content ? ':' : '.'),
      content && indent(content),
    ]);
  });
  return paragraphs([...entries, 'Decide with `hypha spores accept PROPOSAL` or `hypha spores reject PROPOSAL`.']);
}

function describeBriefing({ text, settings }: Output<'briefing'>): string {
  const told = lines(text.split('\n').map((line) => oneLine(line)));
  if (settings.briefing.enabled) return told || 'A new session here would be told nothing.';
  return paragraphs([told, 'The briefing is off for this project. `hypha injection briefing --enabled` turns it on.']);
}

function describeRecall({ notes, notice }: Output<'recall'>): string {
  const described = notes.map(({ text, reason, spore_id, session_id, prompt_number }) => {
    const source = spore_id === null ? `session ${session_id}, turn ${prompt_number}` : `spore ${spore_id}`;
    return [text, `Why: ${reason}`, `From: ${source}`].map((line) => oneLine(line)).join('\n  ');
  });
  return [...described, notice].filter(Boolean).join('\n\n') || 'That prompt would bring nothing.';
}

function describeSettings(settings: Output<'injection_set'>): string {
  const rows = Object.entries(settings).map(([kind, { enabled, max_bytes }]) => [
    kind,
    enabled ? 'on' : 'off',
    `${max_bytes} bytes`,
  ]);
  return table([['INJECTION', 'SWITCH', 'BUDGET'], ...rows]);
}

export const memoryFormatters: Formatters = {
  spores({ spores, total }, now) {
    if (spores.length === 0) return 'No spores to show. `hypha remember TEXT` keeps one.';
    const rows = spores.map((spore) => [
      spore.id,
      lines([kindOf(spore), spore.teammate && `by ${spore.teammate}`], ', '),
      spore.project_name,
      FRESHNESS_LABELS[spore.freshness],
      timeAgo(spore.updated_at, now),
      oneLine(spore.content, LONGEST_CELL),
    ]);
    return paragraphs([
      table([['ID', 'TYPE', 'PROJECT', 'CODE', 'UPDATED', 'TEXT'], ...rows]),
      pageNote(spores.length, total),
    ]);
  },
  spore: details,
  spore_edit: details,
  spore_confirm: details,
  spore_history: describeHistory,
  spore_undo: details,
  spore_proposals: describeProposals,
  spore_accept: ({ action, spore_id }) => `Accepted the proposal to ${action} spore ${spore_id}.`,
  spore_reject: ({ spore_id }) => `Rejected. Spore ${spore_id} stays as it is.`,
  remember: (spore) =>
    lines([
      `Remembered in ${spore.project_name} as spore ${spore.id}.`,
      spore.stay && 'It stays on this machine.',
      anchorsOf(spore),
      unanchoredOf(spore),
    ]),
  supersede: ({ id }) => `Spore ${id} replaces it. The old one stays as history.`,
  forget: ({ forgotten }) => `Forgot spore ${forgotten}.`,
  handoff: ({ text, resume_command }) =>
    paragraphs([text, resume_command && `To resume it in its own agent instead: ${resume_command}`]),
  briefing: describeBriefing,
  recall: describeRecall,
  injection_set: describeSettings,
};
