import './code.css';
import { ChevronRight, FileSearch, FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tab, TabList, Tabs } from 'react-aria-components';
import { Link } from 'wouter';
import { count } from '../../../src-shared/count.ts';
import type { CanopyEntry } from '../../../src-shared/operations/canopy.ts';
import type { Project } from '../../../src-shared/operations/projects.ts';
import type { Watch } from '../../../src-shared/operations/watch.ts';
import { fileSize } from '../../../src-shared/size.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { switchProject, useProjectScope } from '../../app/project-scope.ts';
import { Dot } from '../../ui/badge.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';
import { FilterField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { Select } from '../../ui/select.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { TabPanel } from '../../ui/tab-panel.tsx';
import { hasFolder } from '../projects/project-lists.ts';
import { ProjectPath } from '../projects/project-picker.tsx';
import { BlockMapPanel } from './block-map.tsx';
import { describeWatch } from './describe-watch.ts';
import { FileRow } from './file-list.tsx';
import { HotSpots } from './hot-spots.tsx';
import { type Checkout, chosenWatch, useView } from './view-state.ts';
import { WatchCard } from './watch-card.tsx';

// With more rows than this, typing a filter is quicker than scrolling.
const MOST_SHOWN = 100;
// The query waits this long for typing to pause: longer than between keys, shorter than between words.
const TYPING_MS = 120;

export function CodePage(): ReactNode {
  const scope = useProjectScope();
  const query = useQuery('projects', {});
  const projects = query.data?.projects.filter(hasFolder) ?? [];
  const project = projects.find(({ id }) => id === scope.project || (scope.all && projects.length === 1));
  if (project) return <ProjectCode key={project.id} project={project.id} name={project.name} />;
  return (
    <Page title="Code">
      <Loaded query={query} what="projects">
        {() => <ProjectChoice projects={projects} />}
      </Loaded>
    </Page>
  );
}

function ProjectCode({ project, name }: { project: string; name: string }): ReactNode {
  const query = useQuery('watch_status', { project });
  const [view, setView] = useView(project);
  const watches = query.data?.watches ?? [];
  const watch = chosenWatch(watches, view);
  const checkout = { project, worktree: watch?.worktree };
  const actions = (
    <>
      {watches.length > 1 && (
        <Select
          label="Worktree"
          options={watches.map((other) => ({ value: other.worktree, label: worktreeLabel(other) }))}
          value={checkout.worktree}
          onChange={(worktree) => setView({ worktree })}
        />
      )}
      <TabList className="tabs" aria-label="Code">
        <Tab id="map">Map</Tab>
        <Tab id="files">Files</Tab>
        <Tab id="hot">Hot spots</Tab>
      </TabList>
    </>
  );
  return (
    <Tabs className="tabbed" selectedKey={view.tab ?? 'map'} onSelectionChange={(key) => setView({ tab: String(key) })}>
      <Page title="Code" subtitle={<p className="caption truncate">{name}</p>} actions={actions}>
        <Loaded key={checkout.worktree} query={query} what="the watcher's status">
          {() => (
            <>
              <WatchCard checkout={checkout} watch={watch} />
              <TabPanel id="map">
                <BlockMapPanel checkout={checkout} />
              </TabPanel>
              <TabPanel id="files">
                <FileFinder checkout={checkout} />
              </TabPanel>
              <TabPanel id="hot">
                <HotSpots checkout={checkout} />
              </TabPanel>
            </>
          )}
        </Loaded>
      </Page>
    </Tabs>
  );
}

function worktreeLabel({ worktree, git }: Watch): string {
  const folder = worktree.split(/[/\\]/).at(-1) ?? worktree;
  return git.branch ? `${folder} (${git.branch})` : folder;
}

function ProjectChoice({ projects }: { projects: Project[] }): ReactNode {
  const query = useQuery('watch_status', { all: true });
  if (projects.length === 0) {
    return (
      <EmptyState icon={FolderGit2} title="No code to show yet">
        <p>Hypha watches a project once you add its folder, or work in it with a connected agent.</p>
        <Link href="/projects">Go to Projects</Link>
      </EmptyState>
    );
  }
  return (
    <Loaded query={query} what="the watcher's status">
      {({ watches }) => (
        <Card title="Choose a project">
          <CappedList items={projects}>
            {({ id, name, root }) => {
              const { tone, title } = describeWatch(watches.find((watch) => watch.project_id === id));
              return (
                <Link key={id} className="row" href="/code" replace onClick={() => switchProject(id)}>
                  <div className="grow">
                    <p className="row-title">{name}</p>
                    <ProjectPath path={root} />
                  </div>
                  <Dot tone={tone} />
                  <span className="caption">{title}</span>
                  <ChevronRight className="muted" />
                </Link>
              );
            }}
          </CappedList>
        </Card>
      )}
    </Loaded>
  );
}

function FileFinder({ checkout }: { checkout: Checkout }): ReactNode {
  const [{ filter = '' }, setView] = useView(checkout.project);
  const contains = filter.trim() || undefined;
  const query = useQuery('canopy_get_entries', { ...checkout, contains, limit: MOST_SHOWN }, { delayMs: TYPING_MS });
  return (
    <>
      <div className="cluster">
        <FilterField label="Find a file" value={filter} onChange={(text) => setView({ filter: text })} />
        <span className="caption" role="status">
          {query.data && count(query.data.total, 'file')}
        </span>
      </div>
      <Loaded query={query} what="files">
        {({ entries, total }) =>
          total === 0 ? (
            <EmptyState icon={FileSearch} title={contains ? 'No file matches' : 'No files are indexed yet'}>
              <p>Files show here once the watcher has seen them. Ignored files and dependencies never do.</p>
            </EmptyState>
          ) : (
            <Card label="Files">
              {entries.map((entry) => (
                <FileRow key={entry.path} project={checkout.project} path={entry.path}>
                  <FileFacts entry={entry} />
                </FileRow>
              ))}
              {total > entries.length && (
                <p className="row compact caption">
                  Type to find {(total - entries.length).toLocaleString('en')} more.
                </p>
              )}
            </Card>
          )
        }
      </Loaded>
    </>
  );
}

function FileFacts({ entry }: { entry: CanopyEntry }): ReactNode {
  return (
    <span className="facts">
      {entry.unparsed && <span>{entry.unparsed}</span>}
      {entry.symbol_count > 0 && <span>{count(entry.symbol_count, 'symbol')}</span>}
      <span>{fileSize(entry.size)}</span>
    </span>
  );
}
