import { type ReactNode, type RefObject, useState } from 'react';

interface Copier {
  copy(): Promise<void>;
  copied: boolean;
  /** Says whether the copy worked, until `reset` is called. */
  status: ReactNode;
  reset(): void;
}

/** Copies the text of an element. */
export function useCopy(source: RefObject<HTMLElement | null>): Copier {
  const [outcome, setOutcome] = useState<'copied' | 'refused' | null>(null);
  return {
    async copy(): Promise<void> {
      const element = source.current;
      if (!element) return;
      try {
        await navigator.clipboard.writeText(element.textContent);
        setOutcome('copied');
      } catch {
        // Where the clipboard is off limits to pages, the user's own copy key still works.
        getSelection()?.selectAllChildren(element);
        setOutcome('refused');
      }
    },
    copied: outcome === 'copied',
    status: outcome && (
      <span className="caption" role="status">
        {outcome === 'copied' ? 'Copied' : 'Selected: press your copy key'}
      </span>
    ),
    reset: () => setOutcome(null),
  };
}
