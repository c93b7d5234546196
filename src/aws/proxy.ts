import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { EnvHttpProxyAgent, getGlobalDispatcher } from 'undici';

/** undici reports a proxy's refusal as an abort, which would pass for a time-out. */
class ProxiedHandler extends UndiciHttpHandler {
  override handle(...[request, options]: Parameters<UndiciHttpHandler['handle']>) {
    return super.handle(request, options).catch((error: Error) => {
      const isRefusal = error.name === 'AbortError' && !options?.abortSignal?.aborted;
      throw isRefusal ? Object.assign(new Error(error.message), { name: 'ProxyRefused' }) : error;
    });
  }
}

/** What sends a client's calls through the process's proxy. Pod Identity and instance metadata use no client. */
export const proxySettings = () =>
  getGlobalDispatcher() instanceof EnvHttpProxyAgent ? { requestHandler: new ProxiedHandler() } : {};
