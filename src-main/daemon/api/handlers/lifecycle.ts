import type { lifecycleOperations } from '../../../../src-shared/operations/lifecycle.ts';
import { loopbackOrigin } from '../../../base/daemon-file.ts';
import { countSetAside } from '../../capture/hooks/set-aside.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { lastCapture } from '../../store/capture/timeline.ts';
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
        port: services.port(),
        started_at: services.startedAt,
        paused_since: withholding.pausedSince(),
        last_capture: captures.sort((a, b) => b.at.localeCompare(a.at))[0] ?? null,
        attention: alerts.needingAttention(),
        capture: { waiting: capture.inbox.waiting(), set_aside: countSetAside(services) },
      };
    },
    async open({ browser }) {
      const url = `${loopbackOrigin(services.port())}/signin?code=${auth.issueSignInCode()}`;
      return { url, window_shown: !browser && (await host.showWindow()) };
    },
    async restart({ reason }) {
      await host.restart(reason ?? 'requested through the API');
      return { previous_pid: process.pid };
    },
    async stop() {
      await host.stop();
      return { pid: process.pid };
    },
  };
}
