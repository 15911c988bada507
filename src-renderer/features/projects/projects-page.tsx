import { FolderGit2, FolderPlus, Plus, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { GroveSummary } from '../../../src-shared/operations/groves.ts';
import type { Project } from '../../../src-shared/operations/projects.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { toggled } from '../../ui/checkbox.tsx';
import { FilterField } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { ImportButton } from '../import/import-button.tsx';
import { CreateGroveDialog } from './grove-dialogs.tsx';
import { GroveSection } from './grove-section.tsx';
import { AddFolderDialog, PROJECT_DIALOGS, type ProjectChange } from './project-dialogs.tsx';
import { filterProjects, isGone } from './project-lists.ts';

export function ProjectsPage(): ReactNode {
  const projects = useQuery('projects', {});
  const groves = useQuery('groves', {});
  const [dialog, setDialog] = useState<'folder' | 'grove' | null>(null);
  const close = (): void => setDialog(null);

  const both = {
    data: projects.data && groves.data && { ...projects.data, ...groves.data },
    error: projects.error ?? groves.error,
    retry(): void {
      projects.retry();
      groves.retry();
    },
  };
  const actions = (
    <>
      <ImportButton />
      <Button icon={Plus} onPress={() => setDialog('grove')}>
        New grove…
      </Button>
      <Button icon={FolderPlus} onPress={() => setDialog('folder')}>
        Add folder…
      </Button>
    </>
  );
  return (
    <Page title="Projects" actions={actions}>
      <Loaded query={both} what="projects">
        {(data) => (data.projects.length === 0 && data.groves.length <= 1 ? <NoProjects /> : <Groves {...data} />)}
      </Loaded>
      {dialog === 'folder' && <AddFolderDialog onClose={close} />}
      {dialog === 'grove' && <CreateGroveDialog onClose={close} />}
    </Page>
  );
}

function NoProjects(): ReactNode {
  return (
    <EmptyState icon={FolderGit2} title="No projects yet">
      <p>A repository appears here with its first session.</p>
      <Link href="/import">Import your history</Link>
    </EmptyState>
  );
}

function Groves({ projects, groves }: { projects: Project[]; groves: GroveSummary[] }): ReactNode {
  const [filter, setFilter] = useState('');
  const [selection, setSelection] = useState<string[]>([]);
  const [asking, setAsking] = useState<{ change: ProjectChange; projects: Project[] } | null>(null);
  const shown = filterProjects(projects, filter);
  // An action never reaches a project that the filter hides.
  const selected = shown.filter(({ id }) => selection.includes(id));
  const gone = shown.filter(isGone);
  const byGrove = Map.groupBy(shown, ({ grove }) => grove);
  const ChangeDialog = asking && PROJECT_DIALOGS[asking.change];

  const ask = (change: ProjectChange, chosen = selected): void => setAsking({ change, projects: chosen });

  function select(chosen: Project[], present: boolean): void {
    const ids = chosen.map(({ id }) => id);
    setSelection((before) => toggled(before, ids, present));
  }

  function noteChanged(changed: Project[]): void {
    select(changed, false);
    setAsking((now) => now && { ...now, projects: now.projects.filter((project) => !changed.includes(project)) });
  }

  return (
    <>
      <search className="cluster">
        <FilterField label="Filter by name or folder" value={filter} onChange={setFilter} />
        {gone.length > 0 && <Button onPress={() => select(gone, true)}>Select {gone.length} with folder gone</Button>}
      </search>
      {filter && shown.length === 0 && <EmptyState icon={SearchX} title="No project matches this filter" />}
      {groves
        .filter(({ name }) => !filter || byGrove.has(name))
        .map((grove) => (
          <GroveSection
            key={grove.name}
            grove={grove}
            projects={byGrove.get(grove.name) ?? []}
            selection={selection}
            onSelect={select}
            onAsk={ask}
          />
        ))}
      {selected.length > 0 && (
        <section className="action-bar" aria-label="Selection">
          <strong className="grow" role="status">
            {selected.length} selected
          </strong>
          <Button variant="quiet" onPress={() => setSelection([])}>
            Clear
          </Button>
          <Button onPress={() => ask('delete')}>Delete…</Button>
          <Button onPress={() => ask('move')}>Move…</Button>
          <Button variant="primary" onPress={() => ask('merge')}>
            Merge…
          </Button>
        </section>
      )}
      {ChangeDialog && (
        <ChangeDialog
          projects={asking.projects}
          all={projects}
          onChanged={noteChanged}
          onClose={() => setAsking(null)}
        />
      )}
    </>
  );
}
