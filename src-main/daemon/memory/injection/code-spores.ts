import type { Audience, SporeNote } from '../../store/memory/injections.ts';
import { sporesAboutFile, symbolLinesIn } from '../../store/memory/touches.ts';
import type { Grove } from '../../store/store.ts';
import { symbolAt } from '../../watcher/anchors/code-identity.ts';
import { judge } from '../../watcher/anchors/freshness.ts';
import type { Tree } from '../../watcher/tick.ts';
import { type Note, shorten, sporeNote } from './notes.ts';
import type { LineRange } from './touched-files.ts';

interface Listener {
  sessionId: string;
  audience: Audience;
  hasHeard(spore: SporeNote): boolean;
}

export interface Code {
  /** From the worktree's root. */
  path: string;
  lines?: LineRange;
}

// A call brings few notes, and short ones. Other spores come when the file is touched again.
const MOST_TOLD = 3;
const LONGEST_SPORE = 450;
// Judging a spore takes a few look-ups and perhaps a read from the disk, with the agent waiting.
const MOST_JUDGED = 30;

/** The spores about the code that a call has touched, leaving out those that the listener has had. */
export function sporesAboutCode(grove: Grove, tree: Tree, listener: Listener, touched: Code[]): Note[] {
  const { audience, sessionId } = listener;
  const notes = new Map<number, Note>();
  let judged = 0;
  for (const { path, lines } of touched) {
    let symbolsRead: (string | null)[] | undefined;
    const wasTouched = (symbol: string | null): boolean => {
      if (!lines || symbol === null) return true;
      symbolsRead ??= symbolLinesIn(grove, tree, path)
        .filter(({ line, end_line }) => line <= lines.last && end_line >= lines.first)
        .map(symbolAt);
      return symbolsRead.includes(symbol);
    };

    for (const spore of sporesAboutFile(grove, { ...audience, projectId: tree.projectId, path, sessionId })) {
      if (notes.has(spore.id) || listener.hasHeard(spore)) continue;
      if (notes.size === MOST_TOLD || ++judged > MOST_JUDGED) return [...notes.values()];
      const { freshness, warning, anchors } = judge(grove, tree, spore.id);
      const here = anchors.filter((anchor) => anchor.path === path && anchor.freshness !== 'gone');
      // A spore that names a file and symbols in it is about those symbols.
      const symbols = here.filter(({ symbol }) => symbol !== null);
      const anchor = (symbols.length > 0 ? symbols : here).find(({ symbol }) => wasTouched(symbol));
      if (freshness === 'gone' || (anchors.length > 0 && !anchor)) continue;
      const subject = anchor?.symbol ? `${anchor.symbol} in ${path}` : path;
      const content = shorten(spore.content, LONGEST_SPORE);
      const note = sporeNote({ ...spore, content, warning }, `About ${subject}, which the agent read or changed`);
      notes.set(spore.id, { ...note, label: `${note.label} about ${shorten(subject, LONGEST_SPORE)}` });
    }
  }
  return [...notes.values()];
}
