import { HyphaError } from '../../../../src-shared/errors.ts';
import type { ParsedInput } from '../../../../src-shared/operations/index.ts';
import type { syncOperations } from '../../../../src-shared/operations/sync.ts';
import type { syncMemberOperations } from '../../../../src-shared/operations/sync-members.ts';
import { isPostgresUrl } from '../../sync/targets/postgres/address.ts';
import type { Members } from '../../sync/targets/postgres/members.ts';
import type { Caller, Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';
import { callerPath } from './scope.ts';

// A mistyped URL, one with no scheme, or a key in the wrong place. It must not become a folder, nor be quoted.
const MAY_HOLD_SECRET = /^[\w+.-]{2,}:(\/|.*@)|\bpassword=|^hypha-key\d/;

export function syncHandlers(services: Services): Handlers<keyof typeof syncOperations> {
  const { sync } = services;

  function addressOf(target: string, caller: Caller): string {
    if (isPostgresUrl(target)) return target;
    if (!MAY_HOLD_SECRET.test(target)) return callerPath(services, caller, target);
    throw new HyphaError('invalid_input', 'The target must be a folder, or a URL that begins with postgres://.');
  }

  return {
    sync: sync.status,
    sync_preview: async (input) => (await sync.links()).preview(input),
    sync_add: async (input, caller) => (await sync.links()).add({ ...input, target: addressOf(input.target, caller) }),
    sync_now: async (input) => (await sync.links()).now(input),
    sync_remove: async (scope) => (await sync.links()).remove(scope),
    sync_key: async (scope) => ({ key: (await sync.links()).find(scope).secrets.key }),
    sync_key_change: async (scope) => ({ key: await (await sync.links()).changeKey(scope) }),
    async sync_key_set({ key, ...scope }) {
      await (await sync.links()).setKey(scope, key);
      return sync.status();
    },
  };
}

export function syncMemberHandlers(services: Services): Handlers<keyof typeof syncMemberOperations> {
  async function inTeam<Result>(
    scope: ParsedInput<'sync_members'>,
    work: (members: Members) => Promise<Result>,
  ): Promise<Result> {
    const linked = (await services.sync.links()).find(scope);
    const { withMembers } = await import('../../sync/link/team.ts');
    return withMembers(services, linked, work);
  }

  return {
    sync_members: async (scope) => ({ members: await inTeam(scope, (members) => members.list()) }),
    async sync_members_add({ role, admin, ...scope }) {
      const { grove } = (await services.sync.links()).find(scope).link;
      return { role, admin, grove, ...(await inTeam(scope, (members) => members.add({ role, admin }))) };
    },
    async sync_members_remove({ role, ...scope }) {
      await inTeam(scope, (members) => members.remove(role));
      return { removed: role };
    },
  };
}
