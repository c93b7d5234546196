import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { PricingClient } from '@aws-sdk/client-pricing';
import { ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import type { AccountAndRegion } from '../access.ts';
import { pricingRegionFor } from './actions.ts';
import { ec2Sdk } from './ec2-sdk.ts';

/** The clients of one role in one region. They share the credentials, endpoint and proxy of that region's other clients. */
export const preflightClients = ({ clients: { settings } }: AccountAndRegion) => ({
  ec2: new ec2Sdk.EC2Client(settings),
  quotas: new ServiceQuotasClient(settings),
  pricing: new PricingClient({ ...settings, region: pricingRegionFor(settings.region) }),
  cloudWatch: new CloudWatchClient(settings),
});

/** What each call of this folder is given. */
export type CallContext = ReturnType<typeof preflightClients> & { options: { abortSignal: AbortSignal } };
