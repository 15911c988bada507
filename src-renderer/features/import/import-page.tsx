import { History } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { count } from '../../../src-shared/count.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Command } from '../../ui/command.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { FirstSuggestions } from '../memory/rules/suggestions.tsx';
import { ImportChooser } from './import-chooser.tsx';
import { ImportReport, MemoryToolNote } from './import-report.tsx';
import { isRunning } from './import-state.ts';
import { ExistingMemories } from './memory-chooser.tsx';

export function ImportPage(): ReactNode {
  return (
    <Page title="Import history" back={{ href: '/projects', label: 'Back to Projects' }}>
      <Loaded query={useQuery('import_status', {})} what="the import">
        {(status) => (
          <>
            {status.state === 'done' && <FirstSuggestions />}
            <ImportReport status={status} />
            {isRunning(status) ? (
              <p className="muted">
                You can leave this page or close the window. The import goes on, and so does capture.
              </p>
            ) : (
              // A quick import can end before it is seen running, so each new result also rescans the disk.
              <Fragment key={JSON.stringify(status)}>
                <Findings resuming={status.state === 'cancelled'} />
                <ExistingMemories />
              </Fragment>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Findings({ resuming }: { resuming: boolean }): ReactNode {
  const preview = useQuery('import_preview', {});
  return (
    <Loaded query={preview} what="your history">
      {({ projects, folders, memory_tool_sessions, unknown_files }) => (
        <div className="import-section">
          {projects.length > 0 ? (
            <ImportChooser projects={projects} resuming={resuming} />
          ) : (
            <EmptyState icon={History} title="No history found">
              <p>If your agents keep their transcripts somewhere unusual, import that folder from a terminal.</p>
              <Command>hypha import FOLDER</Command>
              <Button onPress={preview.retry}>Look again</Button>
            </EmptyState>
          )}
          <MemoryToolNote sessions={memory_tool_sessions} className="caption" />
          {folders.length > 0 && (
            <details className="caption">
              <summary>
                Looked in {count(folders.length, 'folder')}
                {unknown_files > 0 && `, with ${count(unknown_files, 'unknown file')}`}
              </summary>
              {folders.map((folder) => (
                <p key={folder}>{folder}</p>
              ))}
            </details>
          )}
        </div>
      )}
    </Loaded>
  );
}
