import { EnvHttpProxyAgent, Pool, setGlobalDispatcher } from 'undici';
import { SECOND } from '../core/duration.ts';

// A fetch of credentials has no signal to end it, and undici's own limit is five minutes.
const TIMEOUTS = { headersTimeout: 10 * SECOND, bodyTimeout: 10 * SECOND };

export type Proxies = { HTTP_PROXY?: string; HTTPS_PROXY?: string; NO_PROXY?: string };

/** `fetch` goes through the global dispatcher by itself. Slack's socket and the AWS clients look for it there. */
export function useProxies({ HTTP_PROXY = '', HTTPS_PROXY = '', NO_PROXY = '' }: Proxies) {
  // Kubernetes needs an agent for each cluster's certificate. Those read these names, which win over the capitals.
  Object.assign(process.env, { http_proxy: HTTP_PROXY, https_proxy: HTTPS_PROXY, no_proxy: NO_PROXY });
  if (!HTTP_PROXY && !HTTPS_PROXY) return;
  const clientFactory = (origin: URL, options: object) => new Pool(origin, { ...options, ...TIMEOUTS });
  setGlobalDispatcher(new EnvHttpProxyAgent({ ...TIMEOUTS, clientFactory }));
}
