// The API is the way into the daemon. It offers one dispatcher for every operation, and serves it over HTTP and MCP.

import type { Operation } from '../../../src-shared/operations/define.ts';
import { mayWriteAbout } from '../harness/vault/view.ts';
import { completeSessionId, isWholeSessionId, type KnownSession } from '../store/capture/session-ids.ts';
import { listProjects } from '../store/projects/projects.ts';
import { type Caller, type CompleteIds, createDispatcher, type Dispatch } from './dispatcher.ts';
import { createHandlers } from './handlers/index.ts';
import { isVisible } from './handlers/scope.ts';
import { createRoutes } from './routes.ts';
import type { HttpServer } from './server.ts';
import type { Services } from './services.ts';
import { withTaskView } from './task-scope.ts';

export function serveApi(services: Services, server: HttpServer): Dispatch {
  const dispatch = createDispatcher(services, createHandlers(services), sessionIdCompleter(services));
  server.serve(createRoutes(services, dispatch));
  return dispatch;
}

/** The sessions that the start of an id may stand for. The caller learns nothing of any other, not even that it exists. */
function eligibility(services: Services, { access }: Operation, caller: Caller): (session: KnownSession) => boolean {
  // A deleted session can still be purged, so the start of its id must not lead a purge to another session.
  if (caller.role === 'admin') return ({ project_id }) => project_id !== null || access === 'write';
  if (caller.role === 'harness') {
    return ({ id, project_id }) =>
      withTaskView(services, caller, (view) => project_id === view.projectId && mayWriteAbout(view, id));
  }
  const visible = listProjects(services.store.state).filter(({ id }) => isVisible(services, caller, id));
  return ({ id, project_id }) =>
    visible.some((project) => project.id === project_id) && services.gate.whyNotOut({ sessionId: id }) !== 'excluded';
}

function sessionIdCompleter(services: Services): CompleteIds {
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
