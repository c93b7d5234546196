import { GetProductsCommand } from '@aws-sdk/client-pricing';
import { z } from 'zod';
import type { LaunchSpec } from '../../core/cost/launch.ts';
import type { CallContext } from './clients.ts';

const OPERATING_SYSTEMS = { linux: 'Linux', windows: 'Windows' };

const dimensionSchema = z.object({ unit: z.string(), pricePerUnit: z.object({ USD: z.coerce.number() }) });
const productSchema = z.object({
  terms: z.object({
    OnDemand: z.record(z.string(), z.object({ priceDimensions: z.record(z.string(), dimensionSchema) })).default({}),
  }),
});

/** Undefined unless the price list has exactly one hourly price. It also holds prices of zero, which are placeholders. */
export async function getOnDemandPrice(
  { pricing, options }: CallContext,
  regionCode: string,
  instanceType: string,
  os: LaunchSpec['os'],
): Promise<number | undefined> {
  const terms = {
    instanceType,
    regionCode,
    operatingSystem: OPERATING_SYSTEMS[os],
    preInstalledSw: 'NA',
    capacitystatus: 'Used',
    marketoption: 'OnDemand',
    tenancy: 'Shared',
    // Without this, Windows has a second price, for those who bring their own licence.
    licenseModel: 'No License required',
  };
  const Filters = Object.entries(terms).map(([Field, Value]) => ({ Type: 'TERM_MATCH' as const, Field, Value }));
  // A reply without its list is a failure, which is not kept. An empty list is an answer.
  const { PriceList } = await pricing.send(new GetProductsCommand({ ServiceCode: 'AmazonEC2', Filters }), options);
  const prices = z
    .array(z.coerce.string())
    .parse(PriceList)
    .flatMap((text) => Object.values(productSchema.parse(JSON.parse(text)).terms.OnDemand))
    .flatMap(({ priceDimensions }) => Object.values(priceDimensions))
    .flatMap(({ unit, pricePerUnit: { USD } }) => (unit === 'Hrs' && USD > 0 ? [USD] : []));
  return new Set(prices).size === 1 ? prices[0] : undefined;
}
