import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { EnvHttpProxyAgent, getGlobalDispatcher } from 'undici';

/** Renames the error for a proxy's refusal. undici reports that as an abort, which would be taken for a time-out. */
class ProxiedHandler extends UndiciHttpHandler {
  override handle(...[request, options]: Parameters<UndiciHttpHandler['handle']>) {
    return super.handle(request, options).catch((error: Error) => {
      const isRefusal = error.name === 'AbortError' && !options?.abortSignal?.aborted;
      throw isRefusal ? Object.assign(new Error(error.message), { name: 'ProxyRefused' }) : error;
    });
  }
}

/**
 * Client settings that route calls through the process's proxy. Pod Identity and instance metadata are fetched without
 * an SDK client, so these settings do not affect them.
 */
export const proxySettings = () =>
  getGlobalDispatcher() instanceof EnvHttpProxyAgent ? { requestHandler: new ProxiedHandler() } : {};
