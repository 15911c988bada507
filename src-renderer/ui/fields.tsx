import type { KeyboardEvent, ReactNode } from 'react';
import {
  TextArea as AriaTextArea,
  TextField as AriaTextField,
  Input,
  Label,
  SearchField,
  Text,
} from 'react-aria-components';

interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

interface TextFieldProps extends FieldProps {
  hint: string;
  isInvalid?: boolean;
  type?: 'password';
  autoFocus?: boolean;
}

/** A text field that takes the focus by default, as a dialog's first field should. */
export function TextField({ label, hint, ...props }: TextFieldProps): ReactNode {
  return (
    <AriaTextField autoFocus {...props} className="field" validationBehavior="aria">
      <Label>{label}</Label>
      <Input className="input" spellCheck={false} />
      <Text slot="description" className="caption">
        {hint}
      </Text>
    </AriaTextField>
  );
}

/** Narrows a list as the user types. Escape clears it. */
export function FilterField({ label, ...props }: FieldProps): ReactNode {
  return (
    <SearchField {...props} className="field grow" aria-label={label}>
      <Input className="input" placeholder={label} spellCheck={false} />
    </SearchField>
  );
}

interface TextAreaProps extends FieldProps {
  rows: number;
  hint?: string;
  autoFocus?: true;
}

/** Enter starts a new line, so Ctrl+Enter or Cmd+Enter submits the form. */
export function TextArea({ label, rows, hint, ...props }: TextAreaProps): ReactNode {
  return (
    <AriaTextField {...props} className="field">
      <Label>{label}</Label>
      <AriaTextArea className="input" rows={rows} spellCheck={false} onKeyDown={submitOnModifiedEnter} />
      {hint && (
        <Text slot="description" className="caption">
          {hint}
        </Text>
      )}
    </AriaTextField>
  );
}

function submitOnModifiedEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}
