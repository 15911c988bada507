import { type ReactNode, useId } from 'react';
import { Button } from './button.tsx';
import { WithCommands } from './code.tsx';
import { Dialog } from './dialog.tsx';
import { Notice } from './states.tsx';

interface Props {
  title: string;
  /** The words on the button that confirms. */
  verb: string;
  /** Marks an action that cannot be undone. The focus then starts on Cancel. */
  danger?: true;
  incomplete?: boolean;
  action: { pending: boolean; error: string | null };
  /** Anything but undefined or false is success, which closes the dialog. */
  onSubmit(): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Asks before an action, and stays open until it has succeeded, so that a failure is always seen. */
export function FormDialog(props: Props): ReactNode {
  const { title, verb, danger, incomplete, action, onSubmit, onClose, children } = props;
  const form = useId();

  async function submit(): Promise<void> {
    if (!action.pending && !incomplete && (await onSubmit())) onClose();
  }

  const actions = (
    <>
      <Button autoFocus={danger} isDisabled={action.pending} onPress={onClose}>
        Cancel
      </Button>
      <Button
        type="submit"
        form={form}
        variant={danger ? 'danger' : 'primary'}
        isDisabled={incomplete}
        isPending={action.pending}
      >
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog narrow title={title} actions={actions} onClose={() => action.pending || onClose()}>
      {action.error && (
        <Notice tone="danger">
          <WithCommands text={action.error} />
        </Notice>
      )}
      <form
        id={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        {children}
      </form>
    </Dialog>
  );
}
