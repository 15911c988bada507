// Which project another program's memory belongs to, and whether the user keeps it out.
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { remembering } from '../../../base/remembering.ts';
import type { FoundMemory, MemoryStore } from '../../agents/memories/found-memory.ts';
import { originDeletedAt } from '../../privacy/origins.ts';
import { isFullPath } from '../../projects/foreign-paths.ts';
import { ensurePersonalProject, findPersonalProject, PERSONAL } from '../../projects/personal.ts';
import { projectMeantBy } from '../../store/memory/imported.ts';
import { groveOptsOut, providersOfGrove } from '../../store/projects/grove-limits.ts';
import { listProjects, type ProjectRow, projectByStoredId } from '../../store/projects/projects.ts';
import type { MemoryContext } from '../context.ts';

/** A project, which may not be registered yet. */
export interface Destination extends Pick<ProjectRow, 'root' | 'name' | 'remote'> {
  project: ProjectRow | undefined;
}

type Withheld = 'for_now' | 'for_good';

type Placement = { destination: Destination } | { withheld: Withheld } | { unplaced: string };

export interface Placer {
  place(memory: FoundMemory): Placement;
  /** Registers the project if it is new. */
  projectAt(destination: Destination): ProjectRow;
  /** The folder of the one project in which the store's agent loads it, or null if it does so in all. */
  loadedIn: string | null;
}

export const destinationOf = (project: ProjectRow): Destination => ({ ...project, project });

/** What the user is asked about when nothing else places a memory. */
export const nameToPlace = (store: MemoryStore, memory: FoundMemory): string =>
  memory.projectName ?? memory.folder ?? store.path;

/** The folder of the only known project that has this name. */
export function suggestProject({ store, gate }: MemoryContext, name: string): string | null {
  const [only, ...others] = listProjects(store.state).filter((project) => project.name === name);
  return only && others.length === 0 && !gate.whyNotIn({ folder: only.root }) ? only.root : null;
}

/** `asked` is for an import that the user started, and false while a store is being followed. */
export function createPlacer(
  context: MemoryContext,
  { store, memories }: { store: MemoryStore; memories: FoundMemory[] },
  asked: boolean,
): Placer {
  const { projects, registry, gate, tombstones } = context;
  const { state } = context.store;

  const atFolder = remembering((folder: string): Destination => {
    const project = projects.find(folder);
    return { ...(project ?? projects.preview({ cwd: folder })), project };
  });
  const ofSession = remembering((sessionId: string) => registry.projectOf(sessionId));
  const folderOf = ({ folder = store.folder }: FoundMemory): string | undefined =>
    folder && isFullPath(folder) ? folder : undefined;

  function byOwnEvidence(memory: FoundMemory): Destination | undefined {
    const folder = folderOf(memory);
    if (folder) return atFolder(folder);
    const project = memory.sessionId ? ofSession(memory.sessionId) : undefined;
    return project?.root ? destinationOf(project) : undefined;
  }

  const namesakes = Map.groupBy(memories, ({ projectName }) => projectName);
  /** A program gives one project one name, so a name means the project in which all its traceable memories are. */
  const byName = remembering((name: string): Destination | undefined => {
    const id = projectMeantBy(state, name);
    const chosen = id && projectByStoredId(state, id);
    if (chosen) return destinationOf(chosen);
    const witnesses = [...new Map(namesakes.get(name)?.map((one) => [one.folder ?? one.sessionId, one])).values()];
    // An excluded project may have the same name, and its sessions lead nowhere.
    if (witnesses.some(({ sessionId }) => gate.whyNotIn({ sessionId }) === 'excluded')) return undefined;
    const [first, ...others] = witnesses.flatMap((witness) => byOwnEvidence(witness) ?? []);
    return others.every(({ root }) => root === first?.root) ? first : undefined;
  });

  /** What was written during a pause or an exclusion, or before its project was deleted, stays out for good. */
  function withholdingOf(memory: FoundMemory, home: Destination | undefined): Withheld | null {
    const { sessionId, at, files } = memory;
    const root = home?.root;
    // With no folder, it stays out where only the folders that the user has listed are captured.
    const folder = folderOf(memory) ?? root ?? (memory.projectName ? '' : PERSONAL.root);
    const folders = isFullPath(folder) ? files.map((file) => resolve(folder, file)) : [];
    const agent = asked ? undefined : store.loadedBy;
    const fact = { kind: 'answer', text: '', at } as const;
    const isOutOfTime =
      gate.whyNotIn({ sessionId, folder, fact, asked: true }) || (home && at <= originDeletedAt(tombstones, [home]));
    if (isOutOfTime) return 'for_good';
    const reason = gate.whyNotIn({ sessionId, folder }) ?? gate.whyNotIn({ root, agent, fact: { ...fact, folders } });
    return reason && 'for_now';
  }

  /** Every project hears what is personal, so nothing becomes personal that a grove's limits should hold in. */
  function isSealed({ project, root }: Destination): boolean {
    const grove = project?.grove ?? projects.groveFor(root);
    return (
      groveOptsOut(state, grove) ||
      !isDeepStrictEqual(providersOfGrove(state, grove), providersOfGrove(state, PERSONAL.grove))
    );
  }

  return {
    loadedIn: store.folder ? atFolder(store.folder).root : null,
    place(memory) {
      const name = nameToPlace(store, memory);
      const home = byOwnEvidence(memory) ?? byName(name);
      if (!home && !memory.personal) {
        return gate.whyNotIn({ sessionId: memory.sessionId }) ? { withheld: 'for_now' } : { unplaced: name };
      }
      const withheld = withholdingOf(memory, home);
      if (withheld) return { withheld };
      if (home && (!memory.personal || isSealed(home))) return { destination: home };
      return { destination: { ...destinationOf(PERSONAL), project: findPersonalProject(context.store) } };
    },
    projectAt(destination) {
      destination.project ??=
        destination.root === PERSONAL.root
          ? ensurePersonalProject(context.store)
          : projects.place(destination.root).project;
      return destination.project;
    },
  };
}
