import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import {
  type Activity,
  type Batch,
  REMARK_LABELS,
  type Remark,
  type Session,
} from '../../../src-shared/operations/sessions.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { agentOn, count, type Formatters, indent, lines, oneLine, pageNote, paragraphs, table } from './layout.ts';

// Enough to recognise one by, in a row that still fits a wide terminal.
const LONGEST_TITLE = 50;
const LONGEST_SUMMARY = 100;

export const sessionFormatters: Formatters = {
  sessions({ sessions, total }, now) {
    if (sessions.length === 0) return 'No sessions match. Try --all, or see what is connected with `hypha agents`.';
    const header = ['SESSION', 'PROJECT', 'AGENT', 'STATUS', 'LAST ACTIVE', 'PROMPTS', 'TITLE'];
    const rows = sessions.map((session) => sessionRow(session, now));
    return paragraphs([table([header, ...rows]), pageNote(sessions.length, total)]);
  },
  session({ session, batches, activities, remarks }, now) {
    const calls = Map.groupBy(activities, (activity) => activity.prompt_batch_id);
    const said = Map.groupBy(remarks, (remark) => remark.prompt_batch_id);
    return paragraphs([
      heading(session, now),
      describeCalls('Tool calls outside any prompt', calls.get(null)),
      ...describeRemarks(said.get(null)),
      ...batches.map((batch) => describeBatch(batch, calls.get(batch.id), said.get(batch.id))),
    ]);
  },
  sessions_reset_title({ reset, title }) {
    const outcome = reset ? 'The title and summary are reset.' : 'No model has titled this session.';
    return title ? `${outcome} Its title is: ${oneLine(title)}` : outcome;
  },
  pause: () => 'Capture is paused. Nothing that happens is stored until you run `hypha resume`.',
  resume: () => 'Capture is on.',
};

function sessionRow(session: Session, now: number): (string | number)[] {
  const { id, project_name, agent, machine, status, last_event_at, prompt_count, title } = session;
  const lastActive = timeAgo(last_event_at, now);
  return [
    id,
    project_name,
    agentOn(agent, machine),
    status,
    lastActive,
    prompt_count,
    oneLine(title ?? '', LONGEST_TITLE),
  ];
}

function heading(session: Session, now: number): string {
  const place = lines([session.project_name, session.branch], ' on ');
  const size = `${count(session.prompt_count, 'prompt')}, ${count(session.activity_count, 'tool call')}`;
  return lines([
    oneLine(session.title ?? 'Untitled session'),
    `${agentOn(AGENT_LABELS[session.agent], session.machine)} in ${place}: ${session.status}, started ${timeAgo(session.started_at, now)}, ${size}`,
    session.summary,
  ]);
}

function describeBatch(batch: Batch, calls: Activity[] | undefined, remarks: Remark[] | undefined): string {
  const facts = [
    batch.origin !== 'human' && batch.origin,
    batch.mid_turn && 'typed mid-turn',
    batch.rewound && 'rewound',
    batch.attachments.length > 0 && count(batch.attachments.length, 'attachment'),
  ];
  return lines([
    lines([`Prompt ${batch.prompt_number}`, ...facts], ', '),
    indent(batch.user_prompt ?? '(not captured)'),
    describeCalls('Tool calls', calls),
    ...describeRemarks(remarks),
    batch.response && `Answer\n${indent(batch.response)}`,
  ]);
}

function describeRemarks(remarks: Remark[] = []): string[] {
  return remarks.map(({ kind, text }) => `${REMARK_LABELS[kind]}\n${indent(text)}`);
}

/** A call that touches several files takes a row for each. */
function callRows({ tool_name, summary, file_paths, success, refused, subagent_id }: Activity): string[][] {
  const [first = '', ...others] = (file_paths.length > 1 ? file_paths : [summary]).map((text) =>
    oneLine(text, LONGEST_SUMMARY),
  );
  const ending = refused ? '(refused)' : success === false && '(failed)';
  return [[tool_name, lines([first, ending, subagent_id && '(subagent)'], ' ')], ...others.map((path) => ['', path])];
}

function describeCalls(title: string, calls: Activity[] | undefined): string | null {
  return calls ? `${title}\n${indent(table(calls.flatMap(callRows)))}` : null;
}
