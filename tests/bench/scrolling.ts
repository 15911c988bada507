import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { createLocalClient } from '../../src-main/host/local-client.ts';
import { CHECKOUT, electronLaunch } from './electron.ts';
import { type Figure, interleaved, scratchHome } from './harness.ts';
import { seedHistory } from './made-up-year.ts';

const CALLS = 5000;
const FRAMES = 120;
// A hard flick: 6,000 pixels a second.
const FLICK_PX = 100;

/** Moves the timeline once in each frame, and returns the time that 19 frames in 20 stay within. */
async function slowFrameMs(page: Page, { from, stepPx }: { from: number; stepPx?: number }) {
  await page.bringToFront();
  const times: number[] = await page.evaluate(`(async () => {
    const timeline = document.querySelector('.timeline');
    const frame = () => new Promise(requestAnimationFrame);
    timeline.scrollTop = ${from} * timeline.scrollHeight;
    for (let settling = 0; settling < 10; settling++) await frame();
    const [top, step] = [timeline.scrollTop, ${stepPx} ?? timeline.scrollHeight / ${FRAMES}];
    const times = [await frame()];
    while (times.length <= ${FRAMES}) {
      timeline.scrollTop += step;
      times.push(await frame());
    }
    if (timeline.scrollTop - top < (step * ${FRAMES}) / 2) throw new Error('The timeline did not scroll');
    return times;
  })()`);
  const frames = times.slice(1).map((time, index) => time - times[index]);
  return frames.sort((a, b) => a - b)[Math.floor(FRAMES * 0.95)];
}

/** A second window of the same size, with a line of text for each call and no script. */
async function openPlainPage(app: ElectronApplication) {
  const opened = app.waitForEvent('window');
  await app.evaluate(({ BrowserWindow }) => {
    const [width, height] = BrowserWindow.getAllWindows()[0].getSize();
    void new BrowserWindow({ width, height, webPreferences: { partition: 'plain' } }).loadURL('about:blank');
  });
  const page = await opened;
  const rows = Array.from({ length: CALLS }, (_, n) => `<p>Read src/area-${n % 50}/module-${n}.ts</p>`).join('');
  await page.setContent(`<div class="timeline" style="position: fixed; inset: 0; overflow: auto">${rows}</div>`);
  return page;
}

export async function scrolling(): Promise<Figure[]> {
  using home = scratchHome();
  const { version, ...launch } = electronLaunch(home, CHECKOUT);
  await seedHistory(home, { sessions: 1, callsInSession: CALLS });
  const app = await _electron.launch(launch);
  await using _closing = { [Symbol.asyncDispose]: () => app.close() };
  const page = await app.firstWindow();
  const { sessions } = await createLocalClient(home.paths).call('sessions', { all: true });
  await page.evaluate(`location.hash = '/sessions/${sessions[0].id}'`);
  await page.locator('.timeline .call').first().waitFor();
  const plain = await openPlainPage(app);

  const figure = async (name: string, move: (round: number) => Parameters<typeof slowFrameMs>[1]) => {
    const measures = [plain, page].map((each) => (round: number) => slowFrameMs(each, move(round)));
    const [floor, value] = await interleaved(3, ...measures);
    const plainText = { name: `plain text, Electron ${version}`, value: floor };
    return { name: `${name}, 95th percentile frame`, unit: 'ms', value, floor: plainText };
  };
  const flick = await figure('Scrolling a 5,000-call session', (round) => ({ from: round / 3, stepPx: FLICK_PX }));
  return [
    { ...flick, target: { atMost: 1.5 } },
    await figure('Dragging through all of it in 2 s', () => ({ from: 0 })),
  ];
}
