import { timeAgo } from '../../../../src-shared/time.ts';
import { recalledBlock } from '../../privacy/recalled-block.ts';
import type { ItemRow, SporeNote } from '../../store/memory/injections.ts';

/** Something worth telling. It comes from a spore, from a session's turn or, if it is a hint, from neither. */
export interface Note extends ItemRow {
  at: string;
  /** What the agent is told that it is, such as "pinned decision". */
  label: string;
  /** The teammate who wrote the spore. */
  teammate?: string | null;
  /** The other machine on which the session ran. */
  machine?: string | null;
  /** What has changed in the code, for a spore that needs a check. */
  warning?: string | null;
  /** Told whole or not at all, since a part would mislead. */
  indivisible?: true;
}

/** A note about a file that a call has touched. */
export interface Hint extends Note {
  /** Called in the transaction that records the reply, if there was room for it. */
  onTold?(): void;
}

export interface Block {
  /** Empty when no note fits. */
  text: string;
  items: ItemRow[];
}

// In characters. A longer note would crowd out the others, and the rest of it can be read by its id.
const LONGEST_NOTE = 900;
// A note that is cut shorter than this says nothing.
const SHORTEST_CUT = 60;
const LONGEST_WARNING = 300;
const LONGEST_NAME = 40;

export const NO_SOURCE = { spore_id: null, session_id: null, batch_id: null, prompt_number: null };

export function sporeNote(
  { id, type, pinned, content, updated_at, teammate, warning, personal }: SporeNote & Pick<Note, 'warning'>,
  reason: string,
): Note {
  const label = `${pinned ? 'pinned ' : ''}${personal ? 'personal ' : ''}${type}`;
  const note = { ...NO_SOURCE, spore_id: id, text: content, reason, at: updated_at, label, warning };
  if (teammate) return { ...note, teammate, reason: `${reason} (by ${teammate})` };
  return personal ? { ...note, personal, reason: `${reason} (personal)` } : note;
}

/** On one line, so that captured text cannot pass for a note of its own. */
export function shorten(text: string, longest: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return (line.length > longest ? `${line.slice(0, longest - 1).trimEnd()}…` : line).toWellFormed();
}

/** A text's size in bytes as JSON, which is never less than what the agent counts. */
export function sizeOf(text: string): number {
  return Buffer.byteLength(JSON.stringify(text));
}

/** Others choose their own names, which must not be able to end the label that they are in. */
const plainName = (name: string): string => shorten(name.replace(/[[\];]/g, ' '), LONGEST_NAME);

function lineOf(note: Note, text: string, now: number): string {
  const { label, at, spore_id, session_id, prompt_number, teammate, machine } = note;
  if (spore_id === null && session_id === null) return `[${label}] ${text}`;
  const turn = prompt_number === null ? '' : `, from ${prompt_number}`;
  const source = spore_id === null ? `read_session ${session_id}${turn}` : `read_spore ${spore_id}`;
  const origin = teammate
    ? `, by teammate ${plainName(teammate)}`
    : machine
      ? `, on machine ${plainName(machine)}`
      : '';
  return `[${label}${origin}, ${timeAgo(at, now)}; ${source}] ${text}`;
}

/** The warning goes first, so that no cut can leave the spore without it. */
function textOf({ text, warning }: Note): string {
  return warning ? `Needs a check (${shorten(warning, LONGEST_WARNING)}): ${text}` : text;
}

const EMPTY_BLOCK_BYTES = sizeOf(recalledBlock([]));

/** Builds a block note by note. Each `budget` is in bytes, for the whole block with that note in it. */
export class BlockWriter {
  readonly #lines: string[] = [];
  readonly #items: ItemRow[] = [];
  readonly #now: number;
  #bytes = EMPTY_BLOCK_BYTES;

  constructor(now: number) {
    this.#now = now;
  }

  get length(): number {
    return this.#items.length;
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** Adds as much of the note as fits, up to `longest` characters. */
  add(note: Note, budget: number, longest = LONGEST_NOTE): 'whole' | 'cut' | 'no_room' {
    const whole = shorten(textOf(note), Infinity);
    let text = shorten(whole, longest);
    while (!this.#append(note, text, budget)) {
      const length = Math.floor(text.length * 0.9);
      if (length < SHORTEST_CUT || note.indivisible) return 'no_room';
      text = shorten(text, length);
    }
    return text === whole ? 'whole' : 'cut';
  }

  /** False, with nothing added, when it does not fit. */
  addWhole(note: Note, budget: number): boolean {
    return this.#append(note, shorten(textOf(note), Infinity), budget);
  }

  finish(): Block {
    return { text: this.length > 0 ? recalledBlock(this.#lines) : '', items: this.#items };
  }

  #append(note: Note, text: string, budget: number): boolean {
    const line = lineOf(note, text, this.#now);
    const bytes = this.#bytes + sizeOf(recalledBlock([line])) - EMPTY_BLOCK_BYTES;
    if (bytes > budget) return false;
    this.#bytes = bytes;
    this.#lines.push(line);
    this.#items.push({ ...note, text });
    return true;
  }
}

/** Takes the notes in order, best first, until the budget is spent. */
export function composeBlock(notes: Note[], budget: number, now: number): Block {
  const block = new BlockWriter(now);
  for (const note of notes) if (block.add(note, budget) === 'no_room') break;
  return block.finish();
}
