// The IAM actions of the preflight calls, and where they can be made. This file loads no client, so that `iam-policy` stays quick.
import { partition } from '@aws-sdk/core/client';

const EVERYWHERE = [
  'ec2:DescribeInstanceTypes',
  'ec2:DescribeInstanceTypeOfferings',
  'ec2:DescribeSubnets',
  'servicequotas:GetServiceQuota',
  'cloudwatch:GetMetricStatistics',
] as const;

export type PreflightAction = (typeof EVERYWHERE)[number] | 'ec2:DescribeSpotPriceHistory' | 'pricing:GetProducts';

/** Prices are read only where they are in US dollars, and GovCloud has no Pricing endpoint. */
const PRICE_ACTIONS: Partial<Record<string, PreflightAction[]>> = {
  aws: ['ec2:DescribeSpotPriceHistory', 'pricing:GetProducts'],
  'aws-us-gov': ['ec2:DescribeSpotPriceHistory'],
};

export const preflightActionsIn = (region: string): PreflightAction[] => [
  ...EVERYWHERE,
  ...(PRICE_ACTIONS[partition(region).name] ?? []),
];

/** Pricing has three endpoints, and each knows every region's prices. This is the nearest. */
export const pricingRegionFor = (region: string) =>
  region.startsWith('eu-') ? 'eu-central-1' : region.startsWith('ap-') ? 'ap-south-1' : 'us-east-1';
