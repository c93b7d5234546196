import { PROXY_VARIABLES, readEnvironment } from '../config/environment.ts';
import { useProxies } from '../ops/proxy.ts';

/** For the subcommands that call Slack and AWS. The demo stays on loopback whatever is set. */
export const setUpNetwork = () => useProxies(readEnvironment(PROXY_VARIABLES));
