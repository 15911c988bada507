import { HyphaError } from '../../../../src-shared/errors.ts';
import { recalledItem } from '../../../../src-shared/operations/recall.ts';
import { hasTrigger } from '../../../../src-shared/operations/rules.ts';
import { NO_PINS } from '../../../../src-shared/pins.ts';
import { dottedKey } from '../../../base/config/keys.ts';
import { treeAt } from '../../memory/injection/briefing.ts';
import { composeBlock, sizeOf } from '../../memory/injection/notes.ts';
import { briefingLimit, injectionSettings, LARGEST_TEXT_BYTES } from '../../memory/injection/settings.ts';
import { pinsHoldingIn } from '../../memory/spores/personal.ts';
import { cleanMessage } from '../../privacy/clean-facts.ts';
import { PERSONAL } from '../../projects/personal.ts';
import { withProjectIfAny } from '../../projects/project-grove.ts';
import { listInjections } from '../../store/memory/injections.ts';
import { ruleById } from '../../store/memory/rules.ts';
import { sporeById } from '../../store/memory/spores.ts';
import { type ProjectRow, projectByAnyId } from '../../store/projects/projects.ts';
import { judge } from '../../watcher/anchors/freshness.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import { LARGEST_PAGE } from '../mcp/tools.ts';
import type { Services } from '../services.ts';
import { callerPath, callerTree, namedProject, oneProject } from './scope.ts';

// In characters. A page of pins goes into a model's context whole, and this holds the longest spore.
const ROOM_FOR_PINS = 20_000;

export function injectionHandlers(
  services: Services,
): Pick<Handlers, 'briefing' | 'recall' | 'read_pins' | 'injection_set' | 'injections'> {
  const { clock, config, memory, store, projects, registry, withholding, gate } = services;

  /** The folder matters too: each worktree has its own briefing. */
  function locate(given: string | undefined, caller: Caller): { project: ProjectRow; folder: string } {
    const named = given ?? caller.cwd;
    if (!named) throw new HyphaError('invalid_input', 'Name a project, by its id or its path.');
    const byId = projectByAnyId(store.state, named);
    if (byId) return { project: byId, folder: byId.root };
    return { project: namedProject(services, named, caller), folder: callerPath(services, caller, named) };
  }

  /** Why agents in this folder are told nothing at all, if that is so. */
  function reasonForSilence(folder: string): string | null {
    if (!folder) return 'Sessions that belong to no project are told nothing.';
    if (gate.whyNotOut({ folder })) return 'This folder is excluded, so its sessions are told nothing but rules.';
    return withholding.pausedSince() ? 'Capture is paused, and sessions are told nothing but rules meanwhile.' : null;
  }

  function reasonForNoNotes({ project, folder }: ReturnType<typeof locate>): string | null {
    const { enabled } = injectionSettings(config.current(), project.id).prompt;
    return reasonForSilence(folder) ?? (enabled ? null : 'Notes for prompts are switched off in this project.');
  }

  return {
    async recall({ prompt: typed, project: named }, caller) {
      const prompt = cleanMessage(typed);
      const asked = locate(named, caller);
      const { meaning, notice } = reasonForNoNotes(asked)
        ? { meaning: null, notice: null }
        : await memory.promptEmbedder.forPreview(asked.project, prompt);
      await memory.recall.prepare(asked.project.id, meaning?.model);
      // The project may have moved or been excluded meanwhile.
      const { project, folder } = locate(named, caller);
      const silence = reasonForNoNotes({ project, folder });
      if (silence) return { notes: [], text: '', notice: silence };
      const { max_bytes } = injectionSettings(config.current(), project.id).prompt;
      return store.withGrove(project.grove, (grove) => {
        const { worktree, branch } = projects.place(folder);
        const tree = treeAt(grove, { project_id: project.id, worktree });
        const notes = memory.recall.notesFor({ grove, tree, branch, prompt, meaning, asker: null });
        const { text, items } = composeBlock(notes, max_bytes, clock.now());
        return { notes: items.map((item) => recalledItem.parse(item)), text, notice };
      });
    },
    briefing(input, caller) {
      const { project, folder } = locate(input.project, caller);
      const settings = injectionSettings(config.current(), project.id);
      const standing = memory.rules.holdingIn(project.id).filter((rule) => !hasTrigger(rule));
      const rules = standing.length > 0 ? memory.rules.instructionText(standing) : '';
      if (!settings.briefing.enabled || reasonForSilence(folder))
        return { text: rules, items: [], pins: NO_PINS, settings };
      const { worktree, branch } = projects.place(folder);
      const place = { project_id: project.id, worktree, branch };
      const { text, items, pins } = store.withGrove(project.grove, (grove) =>
        memory.briefer.forNewSession(
          grove,
          place,
          Math.min(briefingLimit(settings), LARGEST_TEXT_BYTES - sizeOf(rules)),
        ),
      );
      return {
        text: [rules, text].filter(Boolean).join('\n'),
        items: items.map((item) => recalledItem.parse(item)),
        pins,
        settings,
      };
    },
    read_pins({ project: named, offset }, caller) {
      const project = oneProject(services, named, caller);
      return store.withGrove(project.grove, (grove) => {
        const tree = callerTree(services, caller, project, named);
        const found = pinsHoldingIn(services, grove, project.id, offset + LARGEST_PAGE + 1).listed.slice(offset);
        let room = ROOM_FOR_PINS;
        const page = found.slice(0, LARGEST_PAGE).filter(({ content }, index) => {
          room -= content.length;
          return room >= 0 || index === 0;
        });
        return {
          pins: page.map(({ id, content, teammate, personal = false }) => ({
            id,
            content,
            teammate,
            warning: judge(grove, tree, id).warning,
            personal,
          })),
          next_offset: found.length > page.length ? offset + page.length : null,
        };
      });
    },
    async injection_set({ kind, project: given, ...changes }, caller) {
      const { project } = locate(given, caller);
      // The budget goes first, since it is the one that can be refused.
      for (const key of ['max_bytes', 'enabled'] as const) {
        const value = changes[key];
        if (value !== undefined) await config.set(dottedKey(['injection', 'projects', project.id, kind, key]), value);
      }
      return injectionSettings(config.current(), project.id);
    },
    injections({ session_id }) {
      const project = registry.projectOf(session_id);
      if (!project) throw new HyphaError('not_found', `There is no session ${session_id}.`);
      const personalText = (id: number): string | undefined =>
        withProjectIfAny(store, PERSONAL.id, (grove) => sporeById(grove, id)?.content ?? ruleById(grove, id)?.text);
      return { injections: store.withGrove(project.grove, (grove) => listInjections(grove, session_id, personalText)) };
    },
  };
}
