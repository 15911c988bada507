import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Menu, type MenuItemConstructorOptions, Tray } from 'electron';
import type { TrayAction, TrayModel } from './tray-model.ts';

export interface TrayIcon {
  show(model: TrayModel): void;
}

export function createTray(icons: string, first: TrayModel, act: (action: TrayAction) => void): TrayIcon {
  // Electron takes a name that ends in "Template" as a macOS template image.
  const suffix = process.platform === 'darwin' ? 'Template@2x.png' : '.png';
  const iconFile = ({ icon }: TrayModel): string => join(icons, 'tray', icon + suffix);
  const tray = new Tray(iconFile(first));
  let shown: TrayModel | null = null;

  function show(model: TrayModel): void {
    // Some desktops close an open menu when it is set again.
    if (isDeepStrictEqual(model, shown)) return;
    if (model.icon !== (shown ?? first).icon) tray.setImage(iconFile(model));
    tray.setToolTip(model.tooltip);
    tray.setContextMenu(Menu.buildFromTemplate(menuTemplate(model, act)));
    shown = model;
  }

  // On macOS a click opens the menu.
  if (process.platform !== 'darwin') tray.on('click', () => act({ type: 'open' }));
  show(first);
  return { show };
}

function menuTemplate({ sections }: TrayModel, act: (action: TrayAction) => void): MenuItemConstructorOptions[] {
  return sections
    .flatMap((items): MenuItemConstructorOptions[] => [
      { type: 'separator' },
      ...items.map(({ label, action }) => (action ? { label, click: () => act(action) } : { label, enabled: false })),
    ])
    .slice(1);
}
