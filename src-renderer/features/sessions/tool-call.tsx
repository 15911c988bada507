import {
  Bot,
  ChevronRight,
  FileText,
  type LucideIcon,
  Pencil,
  Plug,
  Search,
  SquareTerminal,
  Wrench,
} from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Action, Activity, Session } from '../../../src-shared/operations/sessions.ts';
import { Badge } from '../../ui/badge.tsx';
import { ToolCallDetail } from './tool-call-detail.tsx';

const ICONS: Record<Action, LucideIcon> = {
  read: FileText,
  edit: Pencil,
  shell: SquareTerminal,
  search: Search,
  subagent: Bot,
  mcp: Plug,
  other: Wrench,
};

interface Props {
  session: Session;
  activity: Activity;
  open: boolean;
  onToggle(id: number): void;
}

export const ToolCall = memo(function ToolCall({ session, activity, open, onToggle }: Props): ReactNode {
  const Icon = ICONS[activity.action];
  const named = activity.file_paths.length > 1 ? activity.file_paths : [activity.summary || (activity.file_path ?? '')];
  return (
    <div className="call" data-subagent={activity.subagent_id ? true : undefined}>
      <button type="button" className="call-summary" aria-expanded={open} onClick={() => onToggle(activity.id)}>
        <ChevronRight className="call-chevron" />
        <Icon />
        <span className="call-name truncate">{activity.tool_name}</span>
        <code className="grow truncate">{named.map((text) => withinWorktree(text, session.worktree)).join(', ')}</code>
        {activity.subagent_id && <Badge>Subagent</Badge>}
        {named.length > 1 && <Badge>{named.length} files</Badge>}
        {activity.refused && <Badge tone="warning">Refused</Badge>}
        {activity.success === false && !activity.refused && <Badge tone="danger">Failed</Badge>}
        {activity.success === null && <Badge>{session.status === 'active' ? 'No result yet' : 'No result'}</Badge>}
      </button>
      {open && <ToolCallDetail sessionId={session.id} id={activity.id} />}
    </div>
  );
});

/** Every path would otherwise start with the same long folder, and lose its telling end. */
function withinWorktree(summary: string, worktree: string | null): string {
  const inside = worktree && summary.startsWith(worktree) && /[/\\]/.test(summary.charAt(worktree.length));
  return inside ? summary.slice(worktree.length + 1) : summary;
}
