// An admission webhook on loopback that denies the eviction of one app's pods with code 500, as Strimzi's does.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { generate } from 'selfsigned';
import { podPath } from './kubelets.ts';
import { until } from './wait.ts';

export async function startEvictionWebhook({ call }, name, app) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const response = {
      uid: request.uid,
      allowed: !request.name.startsWith(`${app}-`),
      status: { code: 500, message: 'not now' },
    };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen({ host: '127.0.0.1', port: 0 }), 'listening');
  await call('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name },
    webhooks: [
      {
        name,
        clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(cert) },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods/eviction'] }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  });
  const [pod] = (await call('GET', `/api/v1/pods?labelSelector=app=${app}`)).items;
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod.metadata.name } };
  const isDenied = () =>
    call('POST', `${podPath(pod)}/eviction?dryRun=All`, eviction).then(
      () => false,
      ({ message }) => message.includes('denied'),
    );
  await until('the webhook to take effect', isDenied, 60_000);
  return {
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
