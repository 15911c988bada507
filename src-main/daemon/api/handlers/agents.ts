import type { agentOperations } from '../../../../src-shared/operations/agents.ts';
import { eachGrove } from '../../runtime/alerts/each-grove.ts';
import { lastCaptureByAgent } from '../../store/capture/timeline.ts';
import type { Handlers } from '../dispatcher.ts';
import type { Services } from '../services.ts';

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
