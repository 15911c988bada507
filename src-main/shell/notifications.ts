import { Notification } from 'electron';
import type { Log } from '../base/log.ts';
import type { Notice } from './notification-policy.ts';

// A notification that is garbage-collected loses its click, and not every desktop says when one has closed.
const KEPT = 20;

export function createNotifier(icon: string, log: Log, open: (route: string) => void): (notice: Notice) => void {
  let recent: Notification[] = [];

  return ({ title, body, route }) => {
    const failed = (message: string): void => log.warn('shell.notifications', { route, message });
    if (!Notification.isSupported()) return failed('This desktop shows no notifications.');
    const notification = new Notification({ title, body: asPlainText(body), icon });
    notification.on('click', () => open(route));
    notification.on('failed', (_event, error) => failed(error));
    recent = [...recent, notification].slice(-KEPT);
    notification.show();
    log.info('shell.notifications', { route });
  };
}

/** Linux notification servers read the body as markup, and an alert may quote captured text. */
function asPlainText(body: string): string {
  if (process.platform !== 'linux') return body;
  return body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
