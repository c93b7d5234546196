import { EnvHttpProxyAgent, Pool, setGlobalDispatcher } from 'undici';
import { SECOND } from '../core/duration.ts';

// Fetching credentials has no abort signal, and undici's default time-out is 5 minutes.
const TIMEOUTS = { headersTimeout: 10 * SECOND, bodyTimeout: 10 * SECOND };

export type Proxies = { HTTP_PROXY?: string; HTTPS_PROXY?: string; NO_PROXY?: string };

/** Sets undici's global dispatcher. `fetch` uses it by default, and the Slack socket and the AWS clients look it up. */
export function useProxies({ HTTP_PROXY = '', HTTPS_PROXY = '', NO_PROXY = '' }: Proxies) {
  // The Kubernetes client has its own agent for each cluster's certificate. Those agents read these lower-case
  // variables, which take precedence over the upper-case ones.
  Object.assign(process.env, { http_proxy: HTTP_PROXY, https_proxy: HTTPS_PROXY, no_proxy: NO_PROXY });
  if (!HTTP_PROXY && !HTTPS_PROXY) return;
  const clientFactory = (origin: URL, options: object) => new Pool(origin, { ...options, ...TIMEOUTS });
  setGlobalDispatcher(new EnvHttpProxyAgent({ ...TIMEOUTS, clientFactory }));
}
