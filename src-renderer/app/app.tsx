import './app.css';
import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Router, useLocation, useRoute } from 'wouter';
import { useHashLocation } from 'wouter/use-hash-location';
import { doctorRoute } from '../../src-shared/doctor-route.ts';
import type { Status } from '../../src-shared/operations/lifecycle.ts';
import { DoctorLink } from '../features/doctor/doctor-link.tsx';
import { ImportIndicator } from '../features/import/import-indicator.tsx';
import { describeState } from '../features/overview/daemon-state.ts';
import { ProjectSwitcher } from '../features/projects/project-switcher.tsx';
import { Dot } from '../ui/badge.tsx';
import { Command } from '../ui/command.tsx';
import { OfflineContext } from '../ui/loaded.tsx';
import mark from '../ui/mark.svg';
import { Welcome } from '../ui/page.tsx';
import { useLink } from './daemon/connection.ts';
import { useQuery } from './daemon/use-query.ts';
import { PAGES } from './pages.ts';
import { RestartButton, RestartProvider, useRestart } from './restart.tsx';
import { Routes } from './routes.tsx';

export function App(): ReactNode {
  const link = useLink();
  const status = useQuery('status', {}).data;
  if (link.phase === 'signed_out') return <SignedOut />;
  return (
    <Router hook={useHashLocation}>
      <RestartProvider pid={status?.pid}>
        <div className="app">
          <Sidebar status={status} />
          <main className="app-main">
            {link.phase === 'lost' && <LinkBanner reason={link.reason} />}
            <OfflineContext value={link.phase === 'lost'}>
              <Routes />
            </OfflineContext>
          </main>
        </div>
      </RestartProvider>
    </Router>
  );
}

function Sidebar({ status }: { status: Status | undefined }): ReactNode {
  const [location] = useLocation();
  const state = describeState(status, useLink());
  return (
    <header className="sidebar">
      <p className="sidebar-brand">
        <img src={mark} alt="" width={22} height={22} />
        Hypha
      </p>
      <ProjectSwitcher />
      <nav aria-label="Pages">
        {PAGES.filter(({ unlisted }) => !unlisted).map(({ path, label, icon: Icon, marker: Marker }) => (
          <Link key={path} href={path} aria-current={`${location}/`.startsWith(`${path}/`) ? 'page' : undefined}>
            <Icon />
            <span className="grow">{label}</span>
            {Marker && <Marker />}
          </Link>
        ))}
      </nav>
      <ImportIndicator />
      <p className="sidebar-state">
        <Dot tone={state.tone} />
        {state.label}
      </p>
    </header>
  );
}

function LinkBanner({ reason }: { reason: string }): ReactNode {
  const { pending, error } = useRestart();
  const [inWizard] = useRoute('/doctor/*');
  const [title, detail] = pending
    ? ['Hypha is restarting', 'This takes a moment.']
    : ['Reconnecting to Hypha', `${reason} Your agents’ events wait on disk meanwhile.`];
  return (
    <div className="link-banner" role="status" aria-label="Connection">
      <Unplug className="toned" data-tone="warning" />
      <div className="grow">
        <strong>{title}</strong>
        <p>{detail}</p>
        {error && <p>Could not restart: {error} If Hypha has stopped, start it again from a terminal.</p>}
      </div>
      {/* Only the desktop window can diagnose without the daemon. */}
      {window.hypha && !inWizard && !pending && <DoctorLink href={doctorRoute({})}>Find the cause</DoctorLink>}
      <RestartButton />
    </div>
  );
}

function SignedOut(): ReactNode {
  return (
    <main className="signed-out">
      <Welcome title="Sign in to Hypha" lead="Run this in a terminal. It gives you a link that signs this browser in.">
        <Command>hypha open</Command>
        <p className="muted">Each link works once. Capture carries on while you are signed out.</p>
      </Welcome>
    </main>
  );
}
