import {
  Bell,
  Boxes,
  FolderGit2,
  Gauge,
  History,
  type LucideIcon,
  MessagesSquare,
  ScrollText,
  Search,
  Settings,
  Sprout,
  SquareTerminal,
  Stethoscope,
  Workflow,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { AgentsPage } from '../features/agents/agents-page.tsx';
import { AlertCount, AlertsPage } from '../features/alerts/alerts-page.tsx';
import { CodePage } from '../features/code/code-page.tsx';
import { FilePage } from '../features/code/file-page.tsx';
import { DoctorPage } from '../features/doctor/doctor-page.tsx';
import { WizardPage } from '../features/doctor/wizard-page.tsx';
import { ImportPage } from '../features/import/import-page.tsx';
import { LogsPage } from '../features/logs/logs-page.tsx';
import { MemoryPage, SporePage } from '../features/memory/memory-page.tsx';
import { HomePage } from '../features/overview/home-page.tsx';
import { ProjectsPage } from '../features/projects/projects-page.tsx';
import { SearchPage } from '../features/search/search-page.tsx';
import { ShortcutHint } from '../features/search/search-shortcut.tsx';
import { SessionPage } from '../features/sessions/session-page.tsx';
import { SessionsPage } from '../features/sessions/sessions-page.tsx';
import { SettingsPage } from '../features/settings/settings-page.tsx';
import { DraftCount, TaskDetail, TasksPage } from '../features/tasks/tasks-page.tsx';

interface PageEntry {
  path: string;
  label: string;
  icon: LucideIcon;
  view: ComponentType;
  /** Shown at `<path>/<id>`, and at `<path>/<id>/<place>` for a place within it. */
  detail?: ComponentType<{ id: string; place?: string }>;
  /** Shown after the label in the sidebar. */
  marker?: ComponentType;
  /** Reached from other pages, not from the sidebar. */
  unlisted?: true;
}

/** The sidebar and the routes both come from this list. */
export const PAGES: PageEntry[] = [
  { path: '/', label: 'Overview', icon: Gauge, view: HomePage },
  { path: '/search', label: 'Search', icon: Search, view: SearchPage, marker: ShortcutHint },
  { path: '/sessions', label: 'Sessions', icon: MessagesSquare, view: SessionsPage, detail: SessionPage },
  { path: '/memory', label: 'Memory', icon: Sprout, view: MemoryPage, detail: SporePage },
  { path: '/code', label: 'Code', icon: Boxes, view: CodePage, detail: FilePage },
  { path: '/tasks', label: 'Tasks', icon: Workflow, view: TasksPage, detail: TaskDetail, marker: DraftCount },
  { path: '/projects', label: 'Projects', icon: FolderGit2, view: ProjectsPage },
  { path: '/import', label: 'Import history', icon: History, view: ImportPage, unlisted: true },
  { path: '/agents', label: 'Agents', icon: SquareTerminal, view: AgentsPage },
  { path: '/alerts', label: 'Alerts', icon: Bell, view: AlertsPage, detail: AlertsPage, marker: AlertCount },
  { path: '/doctor', label: 'Doctor', icon: Stethoscope, view: DoctorPage, detail: WizardPage },
  { path: '/logs', label: 'Logs', icon: ScrollText, view: LogsPage, detail: LogsPage },
  { path: '/settings', label: 'Settings', icon: Settings, view: SettingsPage, detail: SettingsPage },
];
