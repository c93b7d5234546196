import { PROXY_VARIABLES, readEnvironment } from '../config/environment.ts';
import { useProxies } from '../ops/proxy.ts';

/** Sets up proxies for the subcommands that call Slack and AWS. The demo skips this, to stay on loopback. */
export const setUpNetwork = () => useProxies(readEnvironment(PROXY_VARIABLES));
