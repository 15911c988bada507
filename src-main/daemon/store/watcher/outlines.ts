import type { Grove } from '../store.ts';

/** A name that a file gives to itself or to its folder, such as `npm:left-pad`. */
export interface Declaration {
  name: string;
  /** JSON. */
  detail: string;
}

export interface OutlineRows {
  symbols: { name: string; kind: string; parent: string | null; line: number; endLine: number; shapeHash: string }[];
  imports: string[];
  declarations?: Declaration[];
}

/** Unchanged declarations stay linked, so that a new version in a manifest does not resolve every import again. */
function saveDeclarations(grove: Grove, entryId: number, declarations: Declaration[]): void {
  const stored = grove.all<Declaration>('SELECT name, detail FROM canopy_declarations WHERE entry_id = ?', entryId);
  const isStored = ({ name, detail }: Declaration): boolean =>
    stored.some((one) => one.name === name && one.detail === detail);
  if (stored.length === declarations.length && declarations.every(isStored)) return;
  grove.run('DELETE FROM canopy_declarations WHERE entry_id = ?', entryId);
  for (const { name, detail } of declarations) {
    grove.run('INSERT INTO canopy_declarations (entry_id, name, detail) VALUES (?, ?, ?)', entryId, name, detail);
  }
}

/** Replaces an entry's symbols and imports. The imports have no target until they are linked. */
export function saveOutline(grove: Grove, entryId: number, { symbols, imports, declarations = [] }: OutlineRows): void {
  for (const table of ['canopy_symbols', 'canopy_imports', 'canopy_import_keys']) {
    grove.run(`DELETE FROM ${table} WHERE entry_id = ?`, entryId);
  }
  symbols.forEach(({ name, kind, parent, line, endLine, shapeHash }, position) => {
    grove.run(
      `INSERT INTO canopy_symbols (entry_id, position, name, kind, parent, line, end_line, shape_hash)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
      [entryId, position, name, kind, parent, line, endLine, shapeHash],
    );
  });
  for (const specifier of imports) {
    grove.run('INSERT INTO canopy_imports (entry_id, specifier) VALUES (?, ?)', entryId, specifier);
  }
  saveDeclarations(grove, entryId, declarations);
}
