import type { agentOperations } from '../../../../src-shared/operations/agents.ts';
import type { lifecycleOperations } from '../../../../src-shared/operations/lifecycle.ts';
import type { updateOperations } from '../../../../src-shared/operations/updates.ts';
import { toIso } from '../../../base/clock.ts';
import { loopbackOrigin } from '../../../base/daemon-file.ts';
import { listIntents } from '../../../base/intents/pending.ts';
import { countSetAside } from '../../capture/hooks/set-aside.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { lastCapture, lastCaptureByAgent } from '../../store/capture/timeline.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

export function lifecycleHandlers(services: Services): Handlers<keyof typeof lifecycleOperations> {
  const { alerts, auth, host, install, paths, power, store, capture, withholding } = services;

  /** Status must answer when all else fails, if only to say that something needs attention. */
  function lastCaptures(): NonNullable<ReturnType<typeof lastCapture>>[] {
    try {
      return eachGrove(services, lastCapture).flatMap((latest) => latest ?? []);
    } catch (error) {
      if (store.health.isDamaged(paths.stateDb)) return [];
      throw error;
    }
  }

  return {
    status() {
      const captures = lastCaptures();
      return {
        pid: process.pid,
        version: install.version,
        power_state: power.state(),
        host: host.kind,
        home: paths.home,
        port: services.port,
        started_at: services.startedAt,
        paused_since: withholding.pausedSince(),
        last_capture: captures.sort((a, b) => b.at.localeCompare(a.at))[0] ?? null,
        attention: alerts.needingAttention(),
        capture: { waiting: capture.inbox.waiting(), set_aside: countSetAside(services) },
      };
    },
    async open({ browser }) {
      const url = `${loopbackOrigin(services.port)}/signin?code=${auth.issueSignInCode()}`;
      return { url, window_shown: !browser && (await host.showWindow()) };
    },
    async restart({ reason }) {
      await host.restart(reason ?? 'requested through the API');
      return { previous_pid: process.pid };
    },
    confirm({ paused }) {
      const confirmed = services.hold.confirm(({ last_capture_at }) => {
        if (paused) withholding.pause(toIso(last_capture_at ? Date.parse(last_capture_at) + 1 : 0));
      });
      return { confirmed, paused_since: withholding.pausedSince() };
    },
    async stop() {
      await host.stop();
      return { pid: process.pid };
    },
  };
}

export function updateHandlers({ host, paths }: Services): Handlers<keyof typeof updateOperations> {
  return {
    update: () => host.update('start'),
    update_status: () => host.update('status'),
    update_check: () => host.update('check'),
    update_retry: () => host.update('retry'),
    update_dismiss: () => host.update('dismiss'),
    intents: async () => ({ intents: await listIntents(paths, true) }),
    async intents_cancel({ kind }) {
      await host.cancelIntent(kind);
      return { cancelled: kind };
    },
  };
}

export function agentHandlers(services: Services): Handlers<keyof typeof agentOperations> {
  const { connector } = services;
  return {
    agents() {
      const newestFirst = eachGrove(services, lastCaptureByAgent)
        .flat()
        .sort((a, b) => b.at.localeCompare(a.at));
      return {
        agents: connector.list().map((status) => ({
          ...status,
          last_event_at: newestFirst.find((capture) => capture.agent === status.agent)?.at ?? null,
        })),
      };
    },
    connect: (input) => Promise.try(connector.connect, input).finally(services.capture.history.refollow),
    disconnect: (input) => Promise.try(connector.disconnect, input).finally(services.capture.history.refollow),
  };
}
