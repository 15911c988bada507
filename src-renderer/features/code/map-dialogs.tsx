import { type ReactNode, useRef, useState } from 'react';
import { FileTrigger } from 'react-aria-components';
import { count } from '../../../src-shared/count.ts';
import { errorMessage } from '../../../src-shared/errors.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Command } from '../../ui/command.tsx';
import { CopyActions } from '../../ui/copy-actions.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';
import { type MapDialogProps, writeTarget } from './map-lease.ts';

export function ProposeAgain({ map, onClose }: MapDialogProps): ReactNode {
  const scan = useAction('blocks_scan');
  return (
    <FormDialog
      danger
      title="Propose a new map?"
      verb="Replace the map"
      action={scan}
      onSubmit={() => scan.run({ ...writeTarget(map), replace: true })}
      onClose={onClose}
    >
      <p>
        A candidate made from today's folders and imports replaces your {count(map.blocks.length, 'block')} and your
        edits. Export the map first to keep a copy.
      </p>
    </FormDialog>
  );
}

export function ExportMap({ map, onClose }: MapDialogProps): ReactNode {
  const query = useQuery('blocks_export', { project: map.project_id });
  const shown = useRef<HTMLPreElement>(null);
  const actions = <CopyActions label="Copy JSON" source={shown} isDisabled={!query.data} onClose={onClose} />;
  return (
    <Dialog title="Export the map" actions={actions} onClose={onClose}>
      <Loaded query={query} what="the map">
        {(exported) => (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs focus for the arrow keys to move it.
          <pre ref={shown} className="code exported-map" tabIndex={0}>
            {JSON.stringify(exported, null, 2)}
          </pre>
        )}
      </Loaded>
      <div>
        <p className="caption">Or write it to a file, from the project's folder</p>
        <Command>{'hypha blocks export > blocks.json'}</Command>
      </div>
    </Dialog>
  );
}

export function ImportMap({ map, onClose }: MapDialogProps): ReactNode {
  const action = useAction('blocks_import');
  const [text, setText] = useState('');
  const [unreadable, setUnreadable] = useState<string | null>(null);

  async function submit(): Promise<unknown> {
    try {
      const imported = JSON.parse(text.trim());
      setUnreadable(null);
      return await action.run({ ...writeTarget(map), map: imported, replace: true });
    } catch (error) {
      return setUnreadable(`That is not JSON: ${errorMessage(error)}`);
    }
  }

  function read(files: FileList | null): void {
    files?.[0]?.text().then(setText, (error: unknown) => setUnreadable(`Cannot read it: ${errorMessage(error)}`));
  }

  return (
    <FormDialog
      title="Import a map"
      verb="Import"
      incomplete={text.trim() === ''}
      action={{ pending: action.pending, error: unreadable ?? action.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextArea
        autoFocus
        label="Map as JSON"
        hint="Paste an exported map, or choose its file."
        rows={8}
        value={text}
        onChange={setText}
      />
      <div>
        <FileTrigger acceptedFileTypes={['.json']} onSelect={read}>
          <Button>Choose a file…</Button>
        </FileTrigger>
      </div>
      {map.blocks.length > 0 && <Notice tone="warning">It replaces your {count(map.blocks.length, 'block')}.</Notice>}
    </FormDialog>
  );
}
