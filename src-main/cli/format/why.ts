import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import type { WhyMatch } from '../../../src-shared/operations/why.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { agentOn, count, type Formatters, indent, lines, oneLine, paragraphs, SHORT_SHA, table } from './layout.ts';

const LONGEST_SUBJECT = 80;

function describeMatch(match: WhyMatch, now: number): string {
  const { session_id, prompt_number, agent, at, files, earlier_prompt, prompt, reasoning, warning } = match;
  const deed =
    match.evidence === 'edit'
      ? `wrote ${count(match.lines, 'line')} of ${oneLine(files.join(', '))}`
      : 'made the commit, though no stored edit holds its lines';
  const section = (title: string, text: string | null): string | null => text && indent(`${title}\n${indent(text)}`);
  return lines([
    lines([`Session ${session_id}`, prompt_number !== null && `prompt ${prompt_number}`, warning], ', '),
    indent(`${agentOn(AGENT_LABELS[agent], match.machine)} ${deed}, ${timeAgo(at, now)}`),
    section('Asked earlier', earlier_prompt),
    section('Asked', prompt),
    section('Reasoning', reasoning),
  ]);
}

export const whyFormatters: Formatters = {
  why({ matches, more, commit, notice }, now) {
    return paragraphs([
      notice && `The writer is unknown. ${notice}`,
      commit && `Commit ${commit.sha.slice(0, SHORT_SHA)}, ${timeAgo(commit.at, now)}: ${oneLine(commit.subject)}`,
      ...matches.map((match) => describeMatch(match, now)),
      more && 'There are more. Raise --limit.',
    ]);
  },
  session_commits({ commits, notice }, now) {
    const rows = commits.map(({ sha, at, prompt_number, lines: written, subject, on_branch }) => [
      sha.slice(0, SHORT_SHA),
      timeAgo(at, now),
      prompt_number ?? '',
      written,
      lines([oneLine(subject, LONGEST_SUBJECT), !on_branch && '(on another branch)'], ' '),
    ]);
    const listed = rows.length > 0 && table([['COMMIT', 'WHEN', 'PROMPT', 'LINES', 'SUBJECT'], ...rows]);
    return paragraphs([listed, notice]) || 'It made no commit and edited no file of the project.';
  },
};
