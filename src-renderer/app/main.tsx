import './zod-without-eval.ts';
import '../ui/ui.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { navigate } from 'wouter/use-hash-location';
import { App } from './app.tsx';
import { bridgeTransport } from './daemon/bridge-transport.ts';
import { connectDaemon, DaemonContext } from './daemon/connection.ts';
import { adoptToken, httpTransport, storedToken } from './daemon/http-transport.ts';

adoptToken();
window.hypha?.on('navigate', (route) => navigate(route));
const daemon = connectDaemon(
  window.hypha ? bridgeTransport(window.hypha) : httpTransport(location.origin, storedToken),
);

const root = document.getElementById('root');
if (!root) throw new Error('index.html has no #root element.');
createRoot(root).render(
  <StrictMode>
    <DaemonContext value={daemon}>
      <App />
    </DaemonContext>
  </StrictMode>,
);
