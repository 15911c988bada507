import type { Operation } from '../../../src-shared/operations/define.ts';
import { mayWriteAbout } from '../harness/vault/view.ts';
import { completeSessionId, isWholeSessionId, type KnownSession } from '../store/capture/session-ids.ts';
import { listProjects } from '../store/projects/projects.ts';
import type { Caller, CompleteIds } from './dispatcher.ts';
import { isVisible } from './handlers/scope.ts';
import type { Services } from './services.ts';
import { taskView } from './task-scope.ts';

/** The sessions that the start of an id may stand for. The caller learns nothing of any other, not even that it exists. */
function eligibility(services: Services, { access }: Operation, caller: Caller): (session: KnownSession) => boolean {
  // A deleted session can still be purged, so the start of its id must not lead a purge to another session.
  if (caller.role === 'admin') return ({ project_id }) => project_id !== null || access === 'write';
  if (caller.role === 'harness') {
    const view = taskView(services, caller);
    return ({ id, project_id }) => project_id === view.projectId && mayWriteAbout(view, id);
  }
  const visible = listProjects(services.store.state).filter(({ id }) => isVisible(services, caller, id));
  return ({ id, project_id }) =>
    visible.some((project) => project.id === project_id) && !services.projects.isSessionExcluded(id);
}

export function sessionIdCompleter(services: Services): CompleteIds {
  const { store, paths } = services;
  return (operation, input, caller) => {
    const key = operation.sessionKey ?? ('session' in input ? 'session' : 'session_id');
    const given = input[key] as string | string[] | undefined;
    // The doctor and the logs must answer when state.db cannot.
    if (!given || store.health.isDamaged(paths.stateDb)) return input;
    const whole = (id: string): string =>
      isWholeSessionId(store.state, id)
        ? id
        : completeSessionId(store.state, id, eligibility(services, operation, caller));
    return { ...input, [key]: Array.isArray(given) ? given.map(whole) : whole(given) };
  };
}
