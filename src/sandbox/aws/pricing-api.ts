import { z } from 'zod';
import { AwsError } from './behaviour.ts';
import { INSTANCE_TYPES, WINDOWS_LICENCE } from './instance-types.ts';
import type { AwsCall } from './wire.ts';

const ENDPOINTS = ['us-east-1', 'eu-central-1', 'ap-south-1'];

const inputSchema = z.object({ Filters: z.array(z.object({ Field: z.string(), Value: z.string() })) });

/** GetProducts. As at AWS, a type has several products, so a call with too few filters gets several prices. */
export function answerPricing({ region, json }: AwsCall): object {
  if (!ENDPOINTS.includes(region)) throw new AwsError('NotFoundException', `Pricing has no endpoint in ${region}`);
  const asked = new Map(inputSchema.parse(json).Filters.map(({ Field, Value }) => [Field, Value]));
  const type = INSTANCE_TYPES[asked.get('instanceType') ?? ''];
  if (!type) return { PriceList: [] };
  const { onDemand, vcpus } = type;
  const linux = { operatingSystem: 'Linux', tenancy: 'Shared', licenseModel: 'No License required' };
  const products: [attributes: Record<string, string>, price: number][] = [
    [linux, onDemand],
    [{ ...linux, tenancy: 'Dedicated' }, onDemand * 1.1],
    [{ ...linux, operatingSystem: 'Windows' }, onDemand + vcpus * WINDOWS_LICENCE],
    [{ ...linux, operatingSystem: 'Windows', licenseModel: 'Bring your own license' }, onDemand],
  ];
  const PriceList = products
    .filter(([attributes]) => Object.entries(attributes).every(([key, value]) => (asked.get(key) ?? value) === value))
    .map(([attributes, price]) => {
      const priceDimensions = { 'SKU.TERM.RATE': { unit: 'Hrs', pricePerUnit: { USD: price.toFixed(10) } } };
      return JSON.stringify({ product: { attributes }, terms: { OnDemand: { 'SKU.TERM': { priceDimensions } } } });
    });
  return { FormatVersion: 'aws_v1', PriceList };
}
