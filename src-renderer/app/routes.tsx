import { SearchX } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { errorMessage } from '../../src-shared/errors.ts';
import { useSearchShortcut } from '../features/search/search-shortcut.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, ErrorState } from '../ui/states.tsx';
import { PAGES } from './pages.ts';

export function Routes(): ReactNode {
  const [location] = useLocation();
  useSearchShortcut();
  return (
    // The key gives each address fresh state, and lets the user walk away from a page that broke.
    <ErrorBoundary key={location}>
      <Switch>
        {PAGES.map(({ path, view: View }) => (
          <Route key={path} path={path}>
            <View />
          </Route>
        ))}
        {PAGES.map(
          ({ path, detail: Detail }) =>
            Detail && (
              <Route<{ id: string; place?: string }> key={path} path={`${path}/:id/:place?`}>
                {({ id, place }) => <Detail id={id} place={place} />}
              </Route>
            ),
        )}
        <Route>
          <Page title="Not found">
            <EmptyState icon={SearchX} title="There is no page at this address">
              <Link href="/">Go to Overview</Link>
            </EmptyState>
          </Page>
        </Route>
      </Switch>
    </ErrorBoundary>
  );
}

interface State {
  error: string | null;
}

/** Shows an error in place of a page that throws, which would otherwise blank the whole window. */
class ErrorBoundary extends Component<{ children: ReactNode }, State> {
  override state: State = { error: null };

  static getDerivedStateFromError(error: unknown): State {
    return { error: errorMessage(error) };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (error === null) return this.props.children;
    return (
      <Page title="Something went wrong">
        <ErrorState title="This page could not be shown" message={error} retry={() => this.setState({ error: null })} />
      </Page>
    );
  }
}
